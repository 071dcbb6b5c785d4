import type { VNode } from 'preact';
import { counted } from '../../../../model/counts.ts';
import type { OutputOf } from '../../api.ts';
import { DialogButton } from '../../components/buttons.tsx';
import { Dialog } from '../../components/dialog.tsx';
import { Card } from '../../components/page.tsx';
import { Loaded } from '../../components/states.tsx';
import { Pager, Table } from '../../components/table.tsx';
import { FieldLine } from '../../components/values.tsx';
import { useHub } from '../../hooks/hub.ts';
import { useOperation } from '../../hooks/use-load.ts';
import { useParams } from '../../hooks/use-params.ts';
import { EVENT_COLUMNS } from '../events/columns.tsx';

type SetAsideEvent = OutputOf<'listSetAsideEvents'>['events'][number];

const DECISIONS = [
  {
    operation: 'discardSetAsideEvents',
    verb: 'Discard',
    done: 'Discarded',
    effect: 'The record stays as it is. This cannot be undone.',
  },
  {
    operation: 'applySetAsideEvents',
    verb: 'Apply',
    done: 'Applied',
    effect: 'Each is published again over the record as it is now, so a later change may be undone.',
  },
] as const;

/** For one event, or without `replayId` for all the `count` that there are up to a replay ID. */
function Decide({
  name,
  replayId,
  count = 1,
  upTo,
}: {
  name: string;
  replayId?: number;
  count?: number;
  upTo?: number;
}): VNode {
  const { api } = useHub();
  const input = replayId === undefined ? { name, all: true, upTo } : { name, replayIds: [replayId] };
  const buttons = DECISIONS.map(({ operation, verb, done, effect }) => {
    const submit = async (): Promise<string> =>
      `${done} ${counted((await api.call(operation, input)).count, 'event')}.`;
    const dialog = (
      <Dialog title={`${verb} ${counted(count, 'set-aside event')}?`} verb={verb} danger submit={submit}>
        <p>{effect}</p>
      </Dialog>
    );
    return (
      <DialogButton key={verb} dialog={dialog}>
        {input.all ? `${verb} all` : verb}
      </DialogButton>
    );
  });
  return <div class="tools">{buttons}</div>;
}

export function SetAsideTable({ name, events }: { name: string; events: SetAsideEvent[] }): VNode {
  return (
    <Table<SetAsideEvent>
      label={`Set-aside events of ${name}`}
      rows={events}
      keyOf={({ replayId }) => replayId}
      columns={[
        EVENT_COLUMNS.replayId,
        EVENT_COLUMNS.change,
        EVENT_COLUMNS.record,
        {
          title: 'Reason',
          kind: 'text',
          cell: ({ reason, fields }) => (
            <>
              {reason}
              <FieldLine fields={fields} />
            </>
          ),
        },
        EVENT_COLUMNS.published,
        { title: 'Action', kind: 'buttons', cell: ({ replayId }) => <Decide name={name} replayId={replayId} /> },
      ]}
    />
  );
}

export function SetAside({ name }: { name: string }): VNode {
  const param = `after.${name}`;
  const page = useOperation('listSetAsideEvents', { name, after: Number(useParams().params[param] ?? 0), limit: 20 });
  const { total = 0, upTo } = page.data ?? {};
  return (
    <Card
      title={`Set-aside events of ${name}`}
      note={total > 0 && counted(total, 'event')}
      tools={total > 1 && <Decide name={name} count={total} upTo={upTo} />}
    >
      <Loaded load={page}>
        {({ events, next }) => (
          <>
            <SetAsideTable name={name} events={events} />
            <Pager next={next} param={param} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
