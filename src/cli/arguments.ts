import { InvalidArgumentError } from 'commander';

export const JSON_OPTION = ['--json', 'print JSON, for scripts'] as const;

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** The end of a command's help. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  postrider ${line}`).join('\n')}`;
}
