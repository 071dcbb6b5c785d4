import type { VNode } from 'preact';
import { number } from '../../../../model/counts.ts';
import type { InputOf, OutputOf } from '../../api.ts';
import { causeOf } from '../../causes.ts';
import { Card } from '../../components/page.tsx';
import { Badge } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { Time } from '../../components/values.tsx';
import { link } from '../../format.ts';
import { useOperation } from '../../hooks/use-load.ts';
import { actionsFor, MessageActionButton } from './action-dialog.tsx';

type Group = OutputOf<'groupMessages'>['groups'][number];

function Cause({ group: { state, destination, code, reason } }: { group: Group }): VNode {
  if (code === null)
    return <span>{state === 'held' ? 'Behind a dead or held message of the same record' : 'Not tried yet'}</span>;
  return (
    <>
      <a href={link('/messages', { state, destination, code })}>{causeOf(code)}</a>
      <small>{reason}</small>
    </>
  );
}

function Mend({ group: { state, destination, code } }: { group: Group }): VNode | null {
  const [action] = actionsFor(state);
  return action && code ? (
    <MessageActionButton action={action} selection={{ state, destination, code }} primary={false} />
  ) : null;
}

/** Waiting messages by destination and cause. Without a state, those that are merely on their way are left out. */
export function Causes({ title, ...input }: InputOf<'groupMessages'> & { title: string }): VNode | null {
  const { groups = [] } = useOperation('groupMessages', input).data ?? {};
  const rows = groups.filter(({ state, code }) => input.state || code !== null || state !== 'pending');
  if (rows.length === 0) return null;
  return (
    <Card title={title}>
      <Table
        label={title}
        rows={rows}
        keyOf={({ state, destination, code }) => `${state} ${destination} ${code}`}
        columns={[
          !input.state && { title: 'State', kind: 'tight', cell: ({ state }) => <Badge state={state} /> },
          { title: 'Destination', kind: 'tight', cell: ({ destination }) => destination },
          { title: 'Cause', kind: 'text', cell: (group) => <Cause group={group} /> },
          { title: 'Messages', kind: 'number', cell: ({ count }) => <strong>{number(count)}</strong> },
          { title: 'Oldest', kind: 'number', cell: ({ oldestAt }) => <Time at={oldestAt} /> },
          { title: 'Action', kind: 'buttons', cell: (group) => <Mend group={group} /> },
        ]}
      />
    </Card>
  );
}
