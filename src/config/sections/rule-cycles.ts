import type { Channel } from '../../model/channel.ts';
import type { RuleEventDestination } from '../destination.ts';

/** The channels and rules of the cycle that `added` would close, if it would close one. */
export function findCycle(
  existing: readonly RuleEventDestination[],
  added: RuleEventDestination,
): string[] | undefined {
  const visited = new Set<Channel>();
  const wayBack = (step: RuleEventDestination): string[] | undefined => {
    const hop = [step.name, step.event.name];
    if (step.event === added.channel) return hop;
    if (visited.has(step.event)) return undefined;
    visited.add(step.event);
    for (const next of existing) {
      const rest = next.channel === step.event && wayBack(next);
      if (rest) return [...hop, ...rest];
    }
    return undefined;
  };
  const way = wayBack(added);
  return way && [added.channel.name, ...way];
}
