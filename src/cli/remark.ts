import { printable } from '../model/values.ts';

/** Whatever is not a command's result goes to standard error, so that standard output can be piped. */
export function remark(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}
