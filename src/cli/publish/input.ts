import { createReadStream, fstatSync, statSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { CommandError, EXIT } from '../exit.ts';

export interface Input {
  readonly name: string;
  readonly bytes: Readable;
  /** When the file last changed. What comes through a pipe is new each time. */
  readonly savedAt: number;
  /** How much has been read, from 0 to 1, if the size is known. */
  fraction(): number | undefined;
}

/** Opens a file, or standard input for `-`. */
export function openInput(path: string): Input {
  const stats = path === '-' ? fstatSync(0) : statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new CommandError(`There is no file ${path}.`, EXIT.usage);
  if (stats.isDirectory()) throw new CommandError(`${path} is a folder, not a file.`, EXIT.usage);
  const bytes = path === '-' ? process.stdin : createReadStream(path);
  return {
    name: path === '-' ? 'stdin' : path,
    bytes,
    savedAt: stats.isFile() ? stats.mtimeMs : Date.now(),
    fraction: () => (stats.isFile() && stats.size > 0 ? bytes.bytesRead / stats.size : undefined),
  };
}
