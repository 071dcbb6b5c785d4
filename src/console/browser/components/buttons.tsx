import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { useHub } from '../hooks/hub.ts';

// Neither button is there for a client that is read-only.

interface Labelled {
  readonly children: ComponentChildren;
  readonly primary?: boolean;
}

export function DialogButton({ children, primary, dialog }: Labelled & { dialog: VNode }): VNode | null {
  const { api, open } = useHub();
  if (api.session.readOnly) return null;
  return (
    <button type="button" class={primary ? 'primary' : undefined} aria-haspopup="dialog" onClick={() => open(dialog)}>
      {children}
    </button>
  );
}

/** For what needs no confirmation. What `run` gives is told in a notice. */
export function ActionButton({ children, primary, run }: Labelled & { run(): Promise<string> }): VNode | null {
  const { api, notify } = useHub();
  const [busy, setBusy] = useState(false);
  if (api.session.readOnly) return null;
  const onClick = async (): Promise<void> => {
    if (busy) return;
    setBusy(true);
    notify(
      await run().then(
        (text) => ({ text }),
        ({ message }: Error) => ({ text: message, failed: true }),
      ),
    );
    setBusy(false);
  };
  return (
    <button type="button" class={primary ? 'primary' : undefined} aria-disabled={busy} onClick={onClick}>
      {busy ? 'Working…' : children}
    </button>
  );
}
