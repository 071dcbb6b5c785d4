import type { z } from 'zod';
import { ALERTS } from '../../model/alert.ts';
import { DAY, type Milliseconds } from '../../model/duration.ts';
import type { Names } from '../../model/names.ts';
import type { Rule } from '../../rules/rule.ts';
import type { Destination } from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { duration, list, section, text } from '../settings.ts';
import { routeTo } from './rules.ts';

export const alertsSchema = section({
  to: list(text).default([]).describe('The destinations that get every alert.'),
  groupFor: duration(7 * DAY)
    .prefault('1h')
    .describe('How long more of the same is gathered into one later alert.'),
  heldFor: duration(7 * DAY)
    .prefault('1h')
    .describe('A message that is held for longer raises an alert.'),
}).prefault({});

export interface AlertSettings {
  /** What `alerts.to` amounts to. */
  readonly rules: readonly Rule[];
  readonly groupFor: Milliseconds;
  readonly heldFor: Milliseconds;
}

export function resolveAlerts(
  { to, groupFor, heldFor }: z.output<typeof alertsSchema>,
  destinations: Names<Destination>,
  at: Resolver,
): AlertSettings {
  const targets = at.at('to').findAll(destinations, to, 'destination');
  for (const { name, channel } of targets.filter((target) => target.channel !== ALERTS)) {
    at.at('to').mistake(`${name} takes ${channel.name}. Alerts need a destination with object: ${ALERTS.name}.`);
  }
  const rule: Rule = { name: 'alerts.to', channel: ALERTS, on: new Set(['create']), routes: targets.map(routeTo) };
  return { rules: targets.length > 0 ? [rule] : [], groupFor, heldFor };
}
