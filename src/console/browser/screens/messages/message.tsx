import type { VNode } from 'preact';
import { useRoute } from 'preact-iso/router';
import { formatDuration } from '../../../../model/duration.ts';
import type { OutputOf } from '../../api.ts';
import { causeOf } from '../../causes.ts';
import { Card, Facts, Page } from '../../components/page.tsx';
import { Badge, Callout, Empty, Loaded } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { FieldList, MessageLink, RecordLink, Time, Verbatim } from '../../components/values.tsx';
import { link } from '../../format.ts';
import { useOperation } from '../../hooks/use-load.ts';
import { actionsFor, MessageActionButton } from './action-dialog.tsx';

type Shown = OutputOf<'showMessage'>;

function Reply({ request: { reason, reply } }: { request: Shown['requests'][number] }): VNode {
  return (
    <>
      {reason ?? 'Acknowledged.'}
      {reply && (
        <details>
          <summary>The reply</summary>
          <Verbatim text={reply} />
        </details>
      )}
    </>
  );
}

function Attempts({ message: { requests, state } }: { message: Shown }): VNode {
  const untried =
    state === 'dead'
      ? 'Its destination was down, and each failed probe counted as a try for it.'
      : 'No request has carried it.';
  return (
    <Card title="Attempts" note="Newest first">
      <Table
        label="Attempts"
        rows={requests.toReversed()}
        keyOf={(request) => requests.indexOf(request)}
        empty={
          <Empty icon="clock" title="Never sent">
            {untried}
          </Empty>
        }
        columns={[
          { title: 'When', kind: 'tight', cell: ({ at }) => <Time at={at} exact /> },
          {
            title: 'Result',
            kind: 'tight',
            cell: ({ delivered }) => <Badge state={delivered ? 'delivered' : 'failed'} />,
          },
          { title: 'Status', kind: 'tight', cell: ({ status }) => status },
          { title: 'What happened', kind: 'text', cell: (request) => <Reply request={request} /> },
          { title: 'Batch', kind: 'number', cell: ({ batchSize }) => batchSize },
          { title: 'Took', kind: 'number', cell: ({ milliseconds }) => formatDuration(milliseconds) },
        ]}
      />
    </Card>
  );
}

function Details({ message }: { message: Shown }): VNode {
  const { state, code, reason, destination, record, waitsFor, nextAttemptAt, deadline } = message;
  return (
    <>
      {reason && (
        <Callout
          tone={state === 'dead' ? 'bad' : state === 'held' || state === 'pending' ? 'warn' : 'quiet'}
          title={code ? causeOf(code) : undefined}
        >
          {reason}
        </Callout>
      )}
      <div class="pair">
        <Card title="Delivery">
          <Facts
            facts={{
              State: <Badge state={state} />,
              'Waits behind': waitsFor && <MessageLink id={waitsFor} />,
              'Next try': nextAttemptAt && <Time at={nextAttemptAt} />,
              Deadline: deadline && <Time at={deadline} exact />,
              Destination: <a href={link('/destinations', { name: destination })}>{destination}</a>,
              Record: <RecordLink id={record} />,
              Event: `${message.change.toLowerCase()}, replay ID ${message.replayId}`,
              Published: <Time at={message.createdAt} exact />,
              Rules: message.rules.join(', ') || undefined,
            }}
          />
        </Card>
        <Card title="Payload" note="The record right after the event">
          <FieldList fields={message.fields} />
        </Card>
      </div>
      <Attempts message={message} />
    </>
  );
}

export function MessageScreen(): VNode {
  const { id = '' } = useRoute().params;
  const load = useOperation('showMessage', { id });
  const { state } = load.data ?? {};
  const tools =
    state &&
    actionsFor(state)
      .toReversed()
      .map((action) => <MessageActionButton key={action.name} action={action} selection={{ state, ids: [id] }} />);
  return (
    <Page title={`Message ${id}`} tools={tools}>
      <Loaded load={load}>{(message) => <Details message={message} />}</Loaded>
    </Page>
  );
}
