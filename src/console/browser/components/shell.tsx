import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { SECOND } from '../../../model/duration.ts';
import type { Api } from '../api.ts';
import { type Hub, HubContext, type Notice } from '../hooks/hub.ts';
import { StatusContext, useStatusWatch } from '../hooks/use-status.ts';
import { Sidebar } from './sidebar.tsx';
import { Loaded } from './states.tsx';

const NOTICE_LIFE = 8 * SECOND;

function Frame({ children }: { children: ComponentChildren }): VNode {
  const watch = useStatusWatch();
  return (
    <div class="frame">
      <a class="skip" href="#screen">
        Skip to the screen
      </a>
      <Sidebar status={watch.data?.status} />
      <main id="screen" tabIndex={-1}>
        <Loaded load={watch}>
          {(watched) => (
            <StatusContext.Provider value={{ ...watched, stale: watch.error !== undefined }}>
              {children}
            </StatusContext.Provider>
          )}
        </Loaded>
      </main>
    </div>
  );
}

function focusSearch(event: KeyboardEvent): void {
  const search = document.querySelector<HTMLElement>('main input[type=search]');
  const typing = (event.target as Element).matches('input:not([type=checkbox]), textarea, select');
  if (event.key !== '/' || typing || !search) return;
  event.preventDefault();
  search.focus();
}

/** What is round every screen: the navigation, dialogs, and the notice of how an action ended. */
export function Shell({ api, children }: { api: Api; children: ComponentChildren }): VNode {
  const [revision, setRevision] = useState(0);
  const [notice, setNotice] = useState<Notice>();
  const [dialog, open] = useState<VNode>();
  const hub = useMemo((): Hub => {
    const notify = (next: Notice): void => {
      setNotice(next);
      setRevision((count) => count + 1);
    };
    return { api, revision, notify, open };
  }, [api, revision]);

  useEffect(() => {
    addEventListener('keydown', focusSearch);
    return () => removeEventListener('keydown', focusSearch);
  }, []);
  useEffect(() => {
    if (!notice || notice.failed) return;
    const timer = setTimeout(() => setNotice(undefined), NOTICE_LIFE);
    return () => clearTimeout(timer);
  }, [notice]);

  return (
    <HubContext.Provider value={hub}>
      <Frame>{children}</Frame>
      {dialog}
      <div role="status" class="notices">
        {notice && (
          <p class={notice.failed ? 'notice failed' : 'notice'}>
            {notice.text}
            <button type="button" onClick={() => setNotice(undefined)}>
              Dismiss
            </button>
          </p>
        )}
      </div>
    </HubContext.Provider>
  );
}
