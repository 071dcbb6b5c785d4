import type { VNode } from 'preact';
import type { OutputOf } from '../api.ts';
import { DialogButton } from '../components/buttons.tsx';
import { Dialog } from '../components/dialog.tsx';
import { Card, Page } from '../components/page.tsx';
import { Search } from '../components/search.tsx';
import { Badge, Empty, Loaded } from '../components/states.tsx';
import { Table } from '../components/table.tsx';
import { FieldList } from '../components/values.tsx';
import { useHub } from '../hooks/hub.ts';
import { useOperation } from '../hooks/use-load.ts';
import { useParams } from '../hooks/use-params.ts';
import { useStatus } from '../hooks/use-status.ts';
import { EVENT_COLUMNS } from './events/columns.tsx';
import { MESSAGE_COLUMNS } from './messages/columns.tsx';
import { SetAsideTable } from './unicity/set-aside.tsx';

type Trace = OutputOf<'traceRecord'>['records'][number];

function SendDialog({ name, record }: { name: string; record: string }): VNode {
  const { api } = useHub();
  const submit = async (): Promise<string> => {
    const { message, warning } = await api.call('sendRecord', { name, record });
    return [`Queued ${message.id} for ${name}.`, message.reason, warning].filter(Boolean).join(' ');
  };
  return (
    <Dialog title={`Send ${record} to ${name}?`} verb="Send" submit={submit}>
      <p>Its current values go in a new message, whatever the rules say, after any that the record has waiting.</p>
    </Dialog>
  );
}

function RecordCard({ trace }: { trace: Trace }): VNode {
  const { object, id, state, fields, events, setAside, messages } = trace;
  const targets = useStatus().status.destinations.filter(
    (to) => state !== null && state !== 'deleted' && to.object === object && to.address,
  );
  const { record: _, ...eventColumns } = EVENT_COLUMNS;
  const { id: messageId, destination, reason, attempts, published } = MESSAGE_COLUMNS;
  const tools = targets.map(({ name }) => (
    <DialogButton key={name} dialog={<SendDialog name={name} record={id} />}>
      Send to {name} now
    </DialogButton>
  ));
  return (
    <Card title={`${object} ${id}`} note={state && <Badge state={state} />} tools={tools}>
      {fields && <FieldList fields={fields} />}
      <h3>Messages</h3>
      <Table
        label={`Messages of ${id}`}
        rows={messages}
        keyOf={(message) => message.id}
        empty={<p class="inset muted">None within retention. It may never have met a rule.</p>}
        columns={[messageId, destination, MESSAGE_COLUMNS.state, reason, attempts, published]}
      />
      {events.length > 0 && (
        <>
          <h3>Events</h3>
          <Table label={`Events of ${id}`} rows={events} columns={Object.values(eventColumns)} />
        </>
      )}
      {setAside.length > 0 && (
        <>
          <h3>Set-aside events</h3>
          <SetAsideTable name={object} events={setAside} />
        </>
      )}
    </Card>
  );
}

function Traces({ record, object }: { record: string; object?: string }): VNode {
  const load = useOperation('traceRecord', { record, object, limit: 50 });
  const none = (
    <div class="card">
      <Empty icon="search" title={`Nothing has the ID or key ${record}`}>
        It must be the whole ID, or the whole value of a unique key. For part of a value, search the{' '}
        <a href="/messages">messages</a>.
      </Empty>
    </div>
  );
  return (
    <Loaded load={load}>
      {({ records }) =>
        records.length === 0 ? none : records.map((trace) => <RecordCard key={trace.object + trace.id} trace={trace} />)
      }
    </Loaded>
  );
}

export function Records(): VNode {
  const { params, change } = useParams();
  return (
    <Page title="Find a record">
      <div class="filters">
        <Search
          autofocus={!params.record}
          label="A record ID, or a key such as an order number"
          verb="Find"
          value={params.record}
          onSearch={(record) => change({ record, object: undefined })}
        />
      </div>
      {params.record ? (
        <Traces record={params.record} object={params.object} />
      ) : (
        <div class="card">
          <Empty icon="search" title="Where did my order go?">
            Type its ID or its number to see its events, its messages and where each ended.
          </Empty>
        </div>
      )}
    </Page>
  );
}
