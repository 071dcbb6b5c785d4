import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted, number } from '../../../../model/counts.ts';
import { MESSAGE_ACTIONS, type MessageAction } from '../../../../operations/message-actions.ts';
import { withProgress } from '../../../../operations/progress.ts';
import type { InputOf, Message } from '../../api.ts';
import { causeOf } from '../../causes.ts';
import { DialogButton } from '../../components/buttons.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Facts } from '../../components/page.tsx';
import { Failure } from '../../components/states.tsx';
import { useHub } from '../../hooks/hub.ts';
import { ONCE, useLoad } from '../../hooks/use-load.ts';

export type Selection = InputOf<'retryMessages'> & { state: Message['state'] };

const EFFECTS: Record<MessageAction['name'], string> = {
  requeue: 'Each goes again under its own ID with a new deadline, and then what waited behind it.',
  retry: 'Each is tried now, without waiting for its next try.',
  release:
    'Each is sent as it is, even if it duplicates a key. One that waits behind another stays. This cannot be undone.',
  discard: 'They will never be sent, and what waited behind them goes. This cannot be undone.',
};

export function actionsFor(state: Message['state']): MessageAction[] {
  return MESSAGE_ACTIONS.filter(({ takes }) => takes.includes(state));
}

function ActionDialog({ action, selection }: { action: MessageAction; selection: Selection }): VNode {
  const { api } = useHub();
  const { name, verb, done, final } = action;
  const { ids, ...filters } = selection;
  const { state, destination, record, code, search } = filters;
  const countNow = async (): Promise<{ total: number; counts?: Selection['confirmed'] }> =>
    ids ? { total: ids.length } : api.call('listMessages', { ...filters, limit: 1 });
  const countLeft = async (): Promise<number> => (await countNow()).total;
  const [failures, setFailures] = useState(0);
  const { data: { total, counts: confirmed } = {}, error } = useLoad(`count ${failures}`, countNow, ONCE);
  const [progress, setProgress] = useState<number>();

  const submit = async (form: FormData): Promise<string> => {
    const work =
      name === 'requeue'
        ? api.call('requeueMessages', { ...selection, confirmed, fresh: form.has('fresh') })
        : api.call(`${name}Messages`, { ...selection, confirmed });
    // What is confirmed next must be counted again.
    work.catch(() => setFailures(failures + 1));
    const { count } = await (search ? work : withProgress(work, total ?? 0, countLeft, setProgress));
    return count > 0
      ? `${done} ${counted(count, 'message')}.`
      : `None of those could take a ${verb.toLowerCase()}, so nothing was changed.`;
  };

  const title = total === undefined ? `${verb}: counting…` : `${verb} ${counted(total, `${state} message`)}?`;
  return (
    <Dialog title={title} verb={verb} danger={final} disabled={!total} submit={submit}>
      <p>{EFFECTS[name]}</p>
      {!ids && (
        <Facts
          facts={{
            Destination: destination ?? 'All',
            Cause: code ? causeOf(code) : 'Any',
            Record: record,
            'With the text': search,
          }}
        />
      )}
      {name === 'requeue' && (
        <label class="choice">
          <input type="checkbox" name="fresh" />
          Send each record's current values instead
        </label>
      )}
      {progress !== undefined && (
        <label class="field">
          {number(progress)} of {number(total ?? 0)}. It goes on if you close this.
          <progress value={progress} max={total} />
        </label>
      )}
      <Failure error={error} />
    </Dialog>
  );
}

interface ButtonProps {
  readonly action: MessageAction;
  readonly selection: Selection;
  /** Follows the verb. */
  readonly object?: string;
  readonly primary?: boolean;
}

export function MessageActionButton({ action, selection, object, primary = !action.final }: ButtonProps): VNode {
  return (
    <DialogButton primary={primary} dialog={<ActionDialog action={action} selection={selection} />}>
      {action.verb} {object}
    </DialogButton>
  );
}
