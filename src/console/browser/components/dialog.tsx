import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useHub } from '../hooks/hub.ts';
import { Failure } from './states.tsx';

interface DialogProps {
  readonly title: string;
  readonly wide?: boolean;
  readonly children: ComponentChildren;
  /** The button that submits it. */
  readonly verb: string;
  readonly danger?: boolean;
  readonly disabled?: boolean;
  /** What it gives is told in a notice, and closes the dialog. If it gives nothing, the dialog stays. */
  submit(form: FormData): Promise<string | undefined>;
}

export function Dialog({ title, wide, children, verb, danger, disabled, submit }: DialogProps): VNode {
  const { open, notify } = useHub();
  const id = useId();
  const element = useRef<HTMLDialogElement>(null);
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: Error }>({});
  useLayoutEffect(() => element.current?.showModal(), []);

  // The work goes on if the dialog is closed, and then only a notice can tell how it ended.
  const onSubmit = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    if (busy || disabled) return;
    setState({ busy: true });
    try {
      const text = await submit(new FormData(event.target as HTMLFormElement));
      setState({});
      if (text === undefined) return;
      element.current?.close();
      notify({ text });
    } catch (error) {
      if (element.current) setState({ error: error as Error });
      else notify({ text: (error as Error).message, failed: true });
    }
  };

  return (
    <dialog ref={element} class={wide ? 'wide' : undefined} aria-labelledby={id} onClose={() => open(undefined)}>
      <form onSubmit={onSubmit}>
        <h2 id={id}>{title}</h2>
        {children}
        <Failure error={error} />
        <div class="tools">
          <button type="button" onClick={() => element.current?.close()}>
            {busy || wide ? 'Close' : 'Cancel'}
          </button>
          <button type="submit" class={danger ? 'primary danger' : 'primary'} aria-disabled={busy || disabled}>
            {busy ? 'Working…' : verb}
          </button>
        </div>
      </form>
    </dialog>
  );
}
