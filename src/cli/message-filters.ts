import { type Command, Option } from 'commander';
import type { MessageState } from '../messages/finder.ts';

export interface Filters {
  readonly state?: MessageState;
  readonly destination?: string;
  readonly record?: string;
  readonly code?: string;
  readonly search?: string;
}

export function withFilters(command: Command, states: readonly MessageState[]): Command {
  return command
    .addOption(new Option('-s, --state <state>', 'only in this state').choices(states))
    .option('-d, --destination <name>', 'only to this destination')
    .option('-r, --record <id>', 'only of this record')
    .option('--code <code>', 'only with this kind of failure or hold, such as timeout or duplicate-key')
    .option('--search <text>', "only with this text in the record's ID, a value or the reason");
}

export function filtersOf({ state, destination, record, code, search }: Filters): Filters {
  return { state, destination, record, code, search };
}
