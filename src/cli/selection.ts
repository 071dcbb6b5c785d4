import type { Command } from 'commander';
import { counted } from '../model/counts.ts';
import { wholeNumber } from './arguments.ts';
import { CommandError, EXIT } from './exit.ts';

// For the commands that act on what is named by ID, or on all of it.

export function withEventIds(command: Command, argument: string): Command {
  return command
    .argument(`[${argument}...]`, 'which events', (text: string, ids: number[] = []) => [...ids, wholeNumber(text)])
    .option('--all', 'all of them');
}

/** The IDs, or nothing for all. */
export function chosenIds(ids: number[], all = false): number[] | undefined {
  if (all === ids.length > 0) throw new CommandError('Give either IDs or --all.', EXIT.usage);
  return all ? undefined : ids;
}

/** `what` completes "2 IDs named no ...". */
export function requireFound(ids: readonly unknown[], found: number, what: string): void {
  const missed = new Set(ids).size - found;
  if (missed > 0) throw new CommandError(`${counted(missed, 'ID')} named no ${what}`);
}
