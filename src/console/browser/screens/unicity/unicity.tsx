import type { VNode } from 'preact';
import { counted } from '../../../../model/counts.ts';
import { Card, Page, Tabs } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { Pager, Table } from '../../components/table.tsx';
import { Count, Time } from '../../components/values.tsx';
import { link } from '../../format.ts';
import { useOperation } from '../../hooks/use-load.ts';
import { useParams } from '../../hooks/use-params.ts';
import { useStatus } from '../../hooks/use-status.ts';
import { Finding } from './finding.tsx';
import { SetAside } from './set-aside.tsx';
import { Warehouse } from './warehouse.tsx';

function Findings({ state }: { state: 'open' | 'resolved' }): VNode {
  const { params, linkWith } = useParams();
  const { object, key, after } = params;
  const page = useOperation('listFindings', { state, object, key, after, limit: 20 });
  const empty = (
    <Empty title={state === 'open' ? 'No duplicates' : 'None was resolved lately'}>
      Each event's keys are checked as it comes. A value that two records share is listed until one of them changes.
    </Empty>
  );
  const chip = object && (
    <a class="button chip" href={link('/unicity', { state })}>
      {object} {key} ×
    </a>
  );
  return (
    <Card
      title="Findings"
      note={page.data && page.data.total > 0 && counted(page.data.total, 'duplicated value')}
      tools={chip}
    >
      <Loaded load={page}>
        {({ findings, next }) => (
          <>
            <Table
              label="Findings"
              rows={findings}
              keyOf={({ id }) => id}
              empty={empty}
              columns={[
                {
                  title: 'Value',
                  kind: 'text',
                  cell: ({ id, value }) => (
                    <a class="clamped" href={linkWith({ finding: id, after })} onClick={() => scrollTo(0, 0)}>
                      {value}
                    </a>
                  ),
                },
                { title: 'Object', kind: 'tight', cell: (finding) => finding.object },
                { title: 'Key', kind: 'tight', cell: (finding) => `${finding.key} (${finding.keyType})` },
                { title: 'Found by', kind: 'tight', cell: ({ source }) => source },
                { title: 'Rows', kind: 'number', cell: ({ rows }) => <Count value={rows} /> },
                { title: 'Found', kind: 'number', cell: ({ foundAt }) => <Time at={foundAt} /> },
                state === 'resolved' && {
                  title: 'Resolved',
                  kind: 'number',
                  cell: ({ resolvedAt }) => <Time at={resolvedAt} />,
                },
              ]}
            />
            <Pager next={next} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function Unicity(): VNode {
  const { channels, warehouse } = useStatus().status;
  const { params } = useParams();
  const state = params.state === 'resolved' ? 'resolved' : 'open';
  const tabs = [
    { label: 'Open', href: '/unicity', current: state === 'open' },
    { label: 'Resolved', href: '/unicity?state=resolved', current: state === 'resolved' },
  ];
  return (
    <Page title="Unicity">
      <Tabs label="States" tabs={tabs} />
      {params.finding && <Finding id={params.finding} />}
      <Findings state={state} />
      {channels.map(({ name, setAside }) => setAside > 0 && <SetAside key={name} name={name} />)}
      {warehouse && <Warehouse warehouse={warehouse} />}
      {!warehouse && (
        <p class="muted">
          To audit Snowflake's tables too, add a <code>warehouse</code> to postrider.yaml.
        </p>
      )}
    </Page>
  );
}
