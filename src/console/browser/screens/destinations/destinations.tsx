import type { VNode } from 'preact';
import type { Destination } from '../../api.ts';
import { causeOf } from '../../causes.ts';
import { ActionButton, DialogButton } from '../../components/buttons.tsx';
import { Card, Facts, Page } from '../../components/page.tsx';
import { Badge, Callout, Empty } from '../../components/states.tsx';
import { Time } from '../../components/values.tsx';
import { useHub } from '../../hooks/hub.ts';
import { useParams } from '../../hooks/use-params.ts';
import { useStatus } from '../../hooks/use-status.ts';
import { QueueCount } from './queue-count.tsx';
import { TestDialog } from './test-dialog.tsx';

const MEANINGS = {
  down: 'Its messages wait. It is probed, and they go as soon as it answers.',
  paused: 'Its messages wait, and their deadlines stand still.',
  removed: 'It has left the config. Its messages go if it comes back under its name.',
};

function Tools({ destination: { name, type, state, address } }: { destination: Destination }): VNode {
  const { api } = useHub();
  const pause = (): Promise<string> => api.call('pauseDestination', { name }).then(() => `Paused ${name}.`);
  const resume = (done: string): Promise<string> =>
    api.call('resumeDestination', { name }).then(() => `${done} ${name}.`);
  return (
    <>
      {type === 'outbound-message' && (
        <a class="button" href={api.href('destinationWsdl', { name })} download={`${name}.wsdl`}>
          Download WSDL
        </a>
      )}
      {address && <DialogButton dialog={<TestDialog name={name} />}>Test</DialogButton>}
      {(state === 'up' || state === 'down') && <ActionButton run={pause}>Pause</ActionButton>}
      {state === 'paused' && (
        <ActionButton primary run={() => resume('Resumed')}>
          Resume
        </ActionButton>
      )}
      {state === 'down' && (
        <ActionButton primary run={() => resume('Probing')}>
          Probe now
        </ActionButton>
      )}
    </>
  );
}

function DestinationCard({ destination }: { destination: Destination }): VNode {
  const { name, type, object, address, state, since, lastError, oldestPendingAt } = destination;
  return (
    <Card title={name} note={<Badge state={state} />} tools={<Tools destination={destination} />}>
      {state !== 'up' && (
        <Callout tone={state === 'paused' ? 'warn' : 'bad'}>
          {since && (
            <>
              It {state === 'down' ? 'went down' : 'was paused'} <Time at={since} />.{' '}
            </>
          )}
          {MEANINGS[state]}
        </Callout>
      )}
      <div class="pair">
        <Facts
          facts={{
            Sends: `${object}${type ? `, as ${type}` : ''}`,
            To: address && <span class="value">{address}</span>,
            'Last error': lastError ? (
              <>
                {causeOf(lastError.code)}, <Time at={lastError.at} />
                <small>{lastError.reason}</small>
              </>
            ) : (
              'None'
            ),
          }}
        />
        <div class="figures">
          <Facts
            facts={{
              Pending: <QueueCount of={destination} state="pending" />,
              Held: <QueueCount of={destination} state="held" />,
              Dead: <QueueCount of={destination} state="dead" />,
              Delivered: <QueueCount of={destination} state="delivered" />,
              Oldest: oldestPendingAt && <Time at={oldestPendingAt} />,
            }}
          />
        </div>
      </div>
    </Card>
  );
}

export function Destinations(): VNode {
  const { name } = useParams().params;
  const shown = useStatus().status.destinations.filter(
    (destination) => destination.name === (name ?? destination.name),
  );
  return (
    <Page
      title="Destinations"
      tools={
        name && (
          <a class="button" href="/destinations">
            Show all
          </a>
        )
      }
    >
      {shown.map((destination) => (
        <DestinationCard key={destination.name} destination={destination} />
      ))}
      {shown.length === 0 && (
        <div class="card">
          <Empty icon="exit" title={name ? `No destination is named ${name}` : 'No destinations'}>
            Add one under <code>destinations</code> in postrider.yaml, and run <code>postrider reload</code>.
          </Empty>
        </div>
      )}
    </Page>
  );
}
