import type { VNode } from 'preact';
import { Chart, type Line } from '../../components/chart.tsx';
import { Card } from '../../components/page.tsx';
import { Badge, Empty } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { Count, Time } from '../../components/values.tsx';
import { link, short, sum } from '../../format.ts';
import { useStatus } from '../../hooks/use-status.ts';
import { QueueCount } from '../destinations/queue-count.tsx';
import { levels, type Reader, rates } from './series.ts';

function latest(values: Line['values']): string {
  const value = values.at(-1) ?? null;
  return value === null ? '–' : short(value);
}

function ChartCard({ title, lines }: { title: string; lines: readonly Line[] }): VNode {
  const times = useStatus().samples.map(({ at }) => at);
  const keys = lines.map(({ label, values }, index) => (
    <span key={label} class={`key series-${index}`}>
      {label} <strong>{latest(values)}</strong>
    </span>
  ));
  return (
    <Card title={title} tools={keys}>
      <Chart label={`${title}, since this page was opened`} times={times} lines={lines} />
    </Card>
  );
}

export function Charts(): VNode {
  const { samples } = useStatus();
  const published = rates(samples, ({ channels }) => sum(channels, ({ replayId }) => replayId));
  const delivered = rates(samples, ({ destinations }) => sum(destinations, ({ delivered }) => delivered));
  const lag = levels(samples, ({ channels }) => sum(channels, ({ lag }) => lag));
  const pending = levels(samples, ({ destinations }) => sum(destinations, ({ pending }) => pending));
  return (
    <div class="pair">
      <ChartCard
        title="Rate a second"
        lines={[
          { label: 'Published', values: published },
          { label: 'Delivered', values: delivered },
        ]}
      />
      <ChartCard
        title="Backlog"
        lines={[
          { label: 'Events', values: lag },
          { label: 'Messages', values: pending },
        ]}
      />
    </div>
  );
}

function Rate({ name, read }: { name: string; read: Reader }): VNode {
  const { samples } = useStatus();
  const values = rates(samples, read);
  return (
    <div class="rate">
      <Chart bare label={`The rate of ${name}`} times={samples.map(({ at }) => at)} lines={[{ label: name, values }]} />
      <span>{latest(values)}</span>
    </div>
  );
}

export function DestinationFlows(): VNode {
  const deliveredTo =
    (name: string): Reader =>
    (status) =>
      status.destinations.find((other) => other.name === name)?.delivered ?? 0;
  return (
    <Card title="Destinations">
      <Table
        label="Destinations"
        rows={useStatus().status.destinations}
        keyOf={({ name }) => name}
        empty={
          <Empty icon="exit" title="No destinations">
            Add one to postrider.yaml, with a rule that sends to it.
          </Empty>
        }
        columns={[
          { title: 'Name', cell: ({ name }) => <a href={link('/destinations', { name })}>{name}</a> },
          { title: 'State', cell: ({ state }) => <Badge state={state} /> },
          {
            title: 'Delivered a second',
            kind: 'number',
            cell: ({ name }) => <Rate name={name} read={deliveredTo(name)} />,
          },
          { title: 'Pending', kind: 'number', cell: (row) => <QueueCount of={row} state="pending" /> },
          { title: 'Held', kind: 'number', cell: (row) => <QueueCount of={row} state="held" /> },
          { title: 'Dead', kind: 'number', cell: (row) => <QueueCount of={row} state="dead" /> },
          { title: 'Oldest pending', kind: 'number', cell: ({ oldestPendingAt }) => <Time at={oldestPendingAt} /> },
        ]}
      />
    </Card>
  );
}

export function ChannelFlows(): VNode {
  const publishedTo =
    (name: string): Reader =>
    (status) =>
      status.channels.find((other) => other.name === name)?.replayId ?? 0;
  return (
    <Card title="Channels">
      <Table
        label="Channels"
        rows={useStatus().status.channels}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Name', cell: ({ name }) => <a href={link('/events', { channel: name })}>{name}</a> },
          { title: 'State', cell: ({ problem }) => <Badge state={problem ? 'failing' : 'up'} /> },
          {
            title: 'Published a second',
            kind: 'number',
            cell: ({ name }) => <Rate name={name} read={publishedTo(name)} />,
          },
          { title: 'Lag', kind: 'number', cell: ({ lag }) => <Count value={lag} /> },
          { title: 'Repeats', kind: 'number', cell: ({ repeats }) => <Count value={repeats} /> },
          {
            title: 'Set aside',
            kind: 'number',
            cell: ({ setAside }) => <Count value={setAside} href="/unicity" tone="warn" />,
          },
          { title: 'Oldest waiting', kind: 'number', cell: ({ oldestWaitingAt }) => <Time at={oldestWaitingAt} /> },
        ]}
      />
    </Card>
  );
}
