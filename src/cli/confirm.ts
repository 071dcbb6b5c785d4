import { createInterface } from 'node:readline/promises';
import { CommandError, EXIT } from './exit.ts';

export const YES_OPTION = ['-y, --yes', 'do not ask for confirmation'] as const;

/** Asks on a terminal. In a script, only what cannot be undone needs `--yes`. */
export async function confirm(question: string, { yes, final }: { yes?: boolean; final: boolean }): Promise<void> {
  if (yes) return;
  if (!process.stdin.isTTY) {
    if (final)
      throw new CommandError(`${question} This cannot be undone, so add --yes. Nothing was changed.`, EXIT.usage);
    return;
  }
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await prompt.question(`${question}${final ? ' This cannot be undone.' : ''} [y/N] `).catch(() => '');
  prompt.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new CommandError('Nothing was changed.');
}
