import type { VNode } from 'preact';
import { Page } from '../components/page.tsx';
import { Empty, Loaded } from '../components/states.tsx';
import { Pager, Table } from '../components/table.tsx';
import { FieldLine, Time } from '../components/values.tsx';
import { useOperation } from '../hooks/use-load.ts';
import { useParams } from '../hooks/use-params.ts';

/** `pauseDestination` becomes `Pause destination`. */
function inWords(action: string): string {
  return action
    .replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)
    .replace(/^./, (first) => first.toUpperCase());
}

export function Actions(): VNode {
  const page = useOperation('listAdminActions', { after: useParams().params.after, limit: 50 });
  return (
    <Page title="Admin actions" note="From the console, the command line and the API. Newest first.">
      <div class="card">
        <Loaded load={page}>
          {({ actions, next }) => (
            <>
              <Table
                label="Admin actions"
                rows={actions}
                keyOf={({ id }) => id}
                empty={
                  <Empty icon="clock" title="No one has done anything yet">
                    Each re-queue, discard, pause and reload is recorded here.
                  </Empty>
                }
                columns={[
                  { title: 'When', kind: 'tight', cell: ({ at }) => <Time at={at} exact /> },
                  {
                    title: 'Who',
                    kind: 'tight',
                    cell: ({ client, address }) => (
                      <>
                        {client}
                        <small>{address}</small>
                      </>
                    ),
                  },
                  {
                    title: 'What',
                    kind: 'text',
                    cell: ({ action, input }) => (
                      <>
                        {inWords(action)}
                        {input !== '{}' && <FieldLine fields={JSON.parse(input)} />}
                      </>
                    ),
                  },
                  { title: 'Outcome', kind: 'text', cell: ({ outcome }) => outcome ?? 'Running, or cut short' },
                ]}
              />
              <Pager next={next} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
