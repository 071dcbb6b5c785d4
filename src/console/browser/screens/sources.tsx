import type { VNode } from 'preact';
import { counted } from '../../../model/counts.ts';
import type { Status } from '../api.ts';
import { ActionButton, DialogButton } from '../components/buttons.tsx';
import { Dialog } from '../components/dialog.tsx';
import { Card, Facts, Page } from '../components/page.tsx';
import { Badge, Callout, Empty, Loaded } from '../components/states.tsx';
import { Pager, Table } from '../components/table.tsx';
import { Count, Time, Verbatim } from '../components/values.tsx';
import { useHub } from '../hooks/hub.ts';
import { useOperation } from '../hooks/use-load.ts';
import { useParams } from '../hooks/use-params.ts';
import { useStatus } from '../hooks/use-status.ts';

/** For one event, or without `id` for all the `count` that there are up to an ID. */
function Decide({ name, id, count = 1, upTo }: { name: string; id?: number; count?: number; upTo?: number }): VNode {
  const { api } = useHub();
  const [input, which] = id === undefined ? [{ name, all: true, upTo }, ' all'] : [{ name, ids: [id] }, ''];
  const retry = async (): Promise<string> => {
    const { count, failed, waiting } = await api.call('retryUnreadEvents', input);
    const outcome = `Took in ${counted(count, 'event')}.${waiting > 0 ? ' The source is working through the rest.' : ''}`;
    if (failed > 0) throw new Error(`${outcome} ${counted(failed, 'event')} failed again.`);
    return outcome;
  };
  const discard = async (): Promise<string> =>
    `Discarded ${counted((await api.call('discardUnreadEvents', input)).count, 'event')}.`;
  const dialog = (
    <Dialog title={`Discard ${counted(count, 'unread event')}?`} verb="Discard" danger submit={discard}>
      <p>They will never be taken in. This cannot be undone.</p>
    </Dialog>
  );
  return (
    <div class="tools">
      <DialogButton dialog={dialog}>Discard{which}</DialogButton>
      <ActionButton run={retry}>Retry{which}</ActionButton>
    </div>
  );
}

function Unread({ name }: { name: string }): VNode {
  const param = `after.${name}`;
  const page = useOperation('listUnreadEvents', { name, after: Number(useParams().params[param] ?? 0), limit: 20 });
  return (
    <Loaded load={page}>
      {({ events, next }) => (
        <>
          <h3>What it could not read</h3>
          <Table
            label={`Unread events of ${name}`}
            rows={events}
            keyOf={({ id }) => id}
            columns={[
              { title: 'Position', kind: 'tight', cell: ({ part, offset }) => `${part}@${offset}` },
              {
                title: 'Reason',
                kind: 'text',
                cell: ({ reason, body }) => (
                  <>
                    {reason}
                    <details>
                      <summary>The event</summary>
                      <Verbatim text={body} />
                    </details>
                  </>
                ),
              },
              { title: 'Met', kind: 'number', cell: ({ at }) => <Time at={at} /> },
              { title: 'Action', kind: 'buttons', cell: ({ id }) => <Decide name={name} id={id} /> },
            ]}
          />
          <Pager next={next} param={param} />
        </>
      )}
    </Loaded>
  );
}

function SourceCard({ source }: { source: Status['sources'][number] }): VNode {
  const { name, type, state, problems, taken, lag, unread, upTo, lastEventAt } = source;
  return (
    <Card
      title={name}
      note={<Badge state={state} />}
      tools={unread > 1 && <Decide name={name} count={unread} upTo={upTo} />}
    >
      {problems.map((problem) => (
        <Callout key={problem} tone={state === 'failing' ? 'bad' : 'warn'}>
          {problem}
        </Callout>
      ))}
      <div class="figures">
        <Facts
          facts={{
            Type: type,
            'Taken in': <Count value={taken} />,
            Lag: lag !== null && <Count value={lag} />,
            Unread: <Count value={unread} />,
            'Last event': <Time at={lastEventAt} />,
          }}
        />
      </div>
      {unread > 0 && <Unread name={name} />}
    </Card>
  );
}

export function Sources(): VNode {
  const { sources } = useStatus().status;
  return (
    <Page title="Sources">
      {sources.map((source) => (
        <SourceCard key={source.name} source={source} />
      ))}
      {sources.length === 0 && (
        <div class="card">
          <Empty icon="entry" title="No sources">
            To read a Kafka topic or a Salesforce org, add it under <code>sources</code> in postrider.yaml.
          </Empty>
        </div>
      )}
    </Page>
  );
}
