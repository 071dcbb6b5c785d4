import type { VNode } from 'preact';
import { SECOND } from '../../../../model/duration.ts';
import { hasCode, type OutputOf, type Status } from '../../api.ts';
import { Card, Page, Tabs } from '../../components/page.tsx';
import { Search } from '../../components/search.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Pager, Table } from '../../components/table.tsx';
import { Count, Time } from '../../components/values.tsx';
import { link } from '../../format.ts';
import { useHub } from '../../hooks/hub.ts';
import { ONCE, useLoad } from '../../hooks/use-load.ts';
import { useParams } from '../../hooks/use-params.ts';
import { useStatus } from '../../hooks/use-status.ts';
import { EVENT_COLUMNS } from './columns.tsx';

const PAGE = 25;

function EventList({ channel: { name, replayId, lag } }: { channel: Status['channels'][number] }): VNode {
  const { api } = useHub();
  const { params, change, linkWith } = useParams();
  const browsing = params.after !== undefined;
  const following = !browsing && params.follow !== undefined;
  const processed = replayId - lag;
  const read = (after: number): Promise<OutputOf<'listEvents'>> => api.call('listEvents', { name, after, limit: PAGE });
  const newest = (): Promise<OutputOf<'listEvents'>> =>
    read(Math.max(0, processed - PAGE)).catch((error) =>
      hasCode(error, 'replay-id-expired') ? read(0) : Promise.reject(error),
    );
  const page = useLoad(
    `${name} ${params.after}`,
    () => (browsing ? read(Number(params.after)) : newest()),
    following ? SECOND : ONCE,
  );

  const tools = (
    <>
      <Search
        label="After replay ID"
        verb="Browse"
        value={params.after}
        onSearch={(after) => change({ after, follow: undefined })}
      />
      <a class={following ? 'button' : 'button primary'} href={linkWith({ follow: following ? undefined : 1 })}>
        {following ? 'Stop following' : 'Follow live'}
      </a>
    </>
  );
  const empty = (
    <Empty icon="list" title={browsing ? 'No events after that' : 'No recent events'}>
      Publish one with <code>POST /v1/events/{name}</code>. Repeats, snapshots and set-aside events are not listed.
    </Empty>
  );
  return (
    <Card
      title={browsing ? `After replay ID ${params.after}` : 'Newest events'}
      note={following && <span class="live">Live</span>}
      tools={tools}
    >
      <Loaded load={page}>
        {({ events, next }) => (
          <>
            <Table
              label="Events"
              rows={browsing ? events : events.toReversed()}
              keyOf={(event) => event.replayId}
              empty={empty}
              columns={Object.values(EVENT_COLUMNS)}
            />
            {browsing && <Pager next={next < processed ? next : null} />}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Subscribers({ subscribers }: Pick<Status, 'subscribers'>): VNode {
  return (
    <Card title="Subscribers" note="CometD subscriptions on this node">
      <Table
        label="Subscribers"
        rows={subscribers}
        empty={
          <Empty icon="pulse" title="No one is subscribed">
            A client that follows a channel over CometD shows here, with its lag.
          </Empty>
        }
        columns={[
          { title: 'Client', cell: ({ client }) => client },
          { title: 'Channel', cell: ({ channel }) => channel },
          { title: 'At replay ID', kind: 'number', cell: ({ replayId }) => replayId },
          { title: 'Lag', kind: 'number', cell: ({ lag }) => <Count value={lag} /> },
          { title: 'Subscribed', kind: 'number', cell: ({ since }) => <Time at={since} /> },
        ]}
      />
    </Card>
  );
}

export function Events(): VNode {
  const { channels, subscribers } = useStatus().status;
  const { params } = useParams();
  const channel = params.channel ? channels.find(({ name }) => name === params.channel) : channels[0];
  const tabs = channels.map(({ name }) => ({
    label: name,
    href: link('/events', { channel: name }),
    current: name === channel?.name,
  }));
  return (
    <Page title="Events">
      <Tabs label="Channels" tabs={tabs} />
      {channel ? (
        <EventList channel={channel} />
      ) : (
        <Empty icon="search" title={`No channel is named ${params.channel}`} />
      )}
      <Subscribers subscribers={subscribers} />
    </Page>
  );
}
