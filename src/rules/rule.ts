import type { Channel, Field } from '../model/channel.ts';
import type { Formula } from './formula/formula.ts';

export const TRIGGERS = ['create', 'change', 'becomes-true', 'delete'] as const;
export type Trigger = (typeof TRIGGERS)[number];

/** One destination of a rule. */
export interface Route {
  readonly destination: string;
  /** The record's fields that a message carries, all of which must be known before it goes. */
  readonly needs: readonly string[];
  /** For a platform event, how each of its fields is worked out. Other messages carry the record. */
  readonly formulas?: readonly { readonly field: Field; readonly formula: Formula }[];
}

export interface Rule {
  readonly name: string;
  readonly channel: Channel;
  readonly on: ReadonlySet<Trigger>;
  readonly when?: Formula;
  readonly routes: readonly Route[];
}

/** The name of the built-in destination through which a rule publishes. No declared name has a colon. */
export function ruleEventDestination(rule: string): string {
  return `rule:${rule}`;
}

export function isRuleEvent(destination: string): boolean {
  return destination.startsWith(ruleEventDestination(''));
}
