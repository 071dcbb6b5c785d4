import type { VNode } from 'preact';
import { counted } from '../../../../model/counts.ts';
import type { Status } from '../../api.ts';
import { Page } from '../../components/page.tsx';
import { Callout } from '../../components/states.tsx';
import { link, sum } from '../../format.ts';
import { useStatus } from '../../hooks/use-status.ts';
import { Causes } from '../messages/causes.tsx';
import { ChannelFlows, Charts, DestinationFlows } from './flows.tsx';

/** What breaks nothing, but will not pass by itself. */
function remarksOn({ destinations, openFindings }: Status): string[] {
  const held = sum(destinations, (destination) => destination.held);
  return [
    ...destinations.filter(({ state }) => state === 'paused').map(({ name }) => `${name} is paused.`),
    ...(held > 0 ? [`${counted(held, 'message')} held.`] : []),
    ...(openFindings > 0 ? [`${counted(openFindings, 'key value')} duplicated.`] : []),
  ];
}

/** The screen on which to deal with a problem. The status starts each with the name of what has it. */
function screenFor(problem: string, { destinations, channels, sources, warehouse }: Status): string | undefined {
  const isAbout = ({ name }: { name: string }): boolean => problem.startsWith(`${name} `);
  const destination = destinations.find(isAbout)?.name;
  if (destination)
    return problem.includes('dead letters')
      ? link('/messages', { destination })
      : link('/destinations', { name: destination });
  if (sources.some(({ problems }) => problems.includes(problem))) return '/sources';
  return channels.some(isAbout) || warehouse?.problems.includes(problem) ? '/unicity' : undefined;
}

function Problem({ problem, status }: { problem: string; status: Status }): VNode {
  const href = screenFor(problem, status);
  return href ? <a href={href}>{problem}</a> : <span>{problem}</span>;
}

function Verdict({ status }: { status: Status }): VNode {
  const { problems } = status;
  const remarks = remarksOn(status);
  if (problems.length > 0) {
    return (
      <Callout tone="bad" title={`${counted(problems.length, 'problem')} to look at`}>
        <ul>
          {problems.map((problem) => (
            <li key={problem}>
              <Problem status={status} problem={problem} />
            </li>
          ))}
        </ul>
      </Callout>
    );
  }
  if (remarks.length > 0)
    return (
      <Callout tone="warn" title="Nothing is down or dead">
        {remarks.join(' ')}
      </Callout>
    );
  return (
    <Callout tone="good" title="All is well">
      Nothing is down, dead, held or set aside.
    </Callout>
  );
}

export function Overview(): VNode {
  const { status, stale } = useStatus();
  return (
    <Page title="Overview" tools={!stale && <span class="live">Live · {counted(status.nodes.length, 'node')}</span>}>
      {!stale && <Verdict status={status} />}
      <Causes title="What is stuck, and why" />
      <Charts />
      <div class="flows">
        <DestinationFlows />
        <ChannelFlows />
      </div>
    </Page>
  );
}
