import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted, number } from '../../../../model/counts.ts';
import type { Message, OutputOf } from '../../api.ts';
import { Card } from '../../components/page.tsx';
import { type Column, Pager, Table } from '../../components/table.tsx';
import { useHub } from '../../hooks/hub.ts';
import { actionsFor, MessageActionButton, type Selection } from './action-dialog.tsx';
import { MESSAGE_COLUMNS } from './columns.tsx';

function ticksColumn(
  messages: readonly Message[],
  ids: readonly string[],
  setIds: (ids: string[]) => void,
): Column<Message> {
  const all = ids.length === messages.length;
  return {
    title: 'Select',
    kind: 'tight',
    head: (
      <input
        type="checkbox"
        aria-label="Select all on this page"
        checked={all}
        onChange={() => setIds(all ? [] : messages.map(({ id }) => id))}
      />
    ),
    cell: ({ id }) => (
      <input
        type="checkbox"
        aria-label={`Select ${id}`}
        checked={ids.includes(id)}
        onChange={() => setIds(ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id])}
      />
    ),
  };
}

export function MessageList({ filters, page }: { filters: Selection; page: OutputOf<'listMessages'> }): VNode {
  const { api } = useHub();
  const { messages, total, next } = page;
  const [ticked, setTicked] = useState<readonly string[]>([]);
  const ids = ticked.filter((id) => messages.some((message) => message.id === id));
  const { state } = filters;
  const actions = api.session.readOnly ? [] : actionsFor(state);
  const [selection, object] =
    ids.length > 0 ? [{ state, ids }, `${ids.length} selected`] : [filters, `all ${number(total)}`];
  const { id, destination, record, reason, attempts, published } = MESSAGE_COLUMNS;

  const tools = (
    <>
      <a class="button" href={api.href('exportMessages', filters)} download={`${state}-messages.csv`}>
        Export CSV
      </a>
      {actions.toReversed().map((action) => (
        <MessageActionButton key={action.name} action={action} selection={selection} object={object} />
      ))}
    </>
  );
  return (
    <Card title={counted(total, `${state} message`)} tools={tools}>
      <Table
        label="Messages"
        rows={messages}
        keyOf={(message) => message.id}
        columns={[
          actions.length > 0 && ticksColumn(messages, ids, setTicked),
          id,
          destination,
          record,
          state !== 'delivered' && reason,
          attempts,
          state === 'pending' && MESSAGE_COLUMNS.next,
          published,
        ]}
      />
      <Pager next={next} />
    </Card>
  );
}
