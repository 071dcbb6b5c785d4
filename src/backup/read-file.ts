import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { ZodError } from 'zod';
import { messageOf } from '../model/problem.ts';
import { Contents, FORMAT, type Header, headerSchema, MAGIC, type Part, partSchema } from './format.ts';

const LONGEST_LINE = 256 * 1024 * 1024;

class Damage extends Error {}

/** Each with its newline. `readline` reads ahead without a limit in bytes, and splits at characters that JSON allows. */
async function* linesOf(file: string): AsyncGenerator<Buffer> {
  const chunks = pipeline(createReadStream(file), createGunzip({ chunkSize: 256 * 1024 }), () => {});
  let pieces: Buffer[] = [];
  let length = 0;
  for await (let chunk of chunks as AsyncIterable<Buffer>) {
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n')) {
      yield Buffer.concat([...pieces, chunk.subarray(0, end + 1)]);
      chunk = chunk.subarray(end + 1);
      [pieces, length] = [[], 0];
    }
    pieces.push(chunk);
    length += chunk.length;
    if (length > LONGEST_LINE) throw new Damage('a line is longer than 256 MB');
  }
  if (length > 0) throw new Damage('its last line is cut short');
}

function headerOf(file: string, line: { type?: unknown; format?: unknown } | null): Header {
  if (line?.type !== MAGIC) throw new Damage('it does not start as one does');
  if (Number(line.format) > FORMAT) throw newerRelease(file, 'format', Number(line.format), FORMAT);
  return headerSchema.parse(line);
}

function newerRelease(file: string, what: string, found: number, known: number): Error {
  return new Error(
    `${file} was written by a newer Postrider: its ${what} is ${found}, and this release reads up to ${known}. Upgrade Postrider.`,
  );
}

function explained(file: string, error: unknown): unknown {
  const unreadable = error instanceof SyntaxError || error instanceof ZodError;
  const fromGzip = (error as NodeJS.ErrnoException).code?.startsWith('Z_');
  if (!unreadable && !fromGzip && !(error instanceof Damage)) return error;
  const cause = unreadable ? 'a line cannot be read' : messageOf(error);
  return new Error(`${file} is damaged, cut short or not a Postrider backup: ${cause}.`, { cause: error });
}

/** The header, and then the parts. Only its end shows that they were all there and unchanged. */
export async function* readBackupFile(file: string): AsyncGenerator<Header | Part> {
  if (!existsSync(file)) throw new Error(`There is no ${file}.`);
  const hash = createHash('sha256');
  let [started, ended] = [false, false];
  try {
    for await (const bytes of linesOf(file)) {
      if (ended) throw new Damage('it goes on after its end');
      const line = JSON.parse(bytes.toString());
      ended = started && line?.type === 'end';
      if (!ended) yield started ? partSchema.parse(line) : headerOf(file, line);
      else if (line.sha256 !== hash.copy().digest('hex')) throw new Damage('its checksum does not match');
      hash.update(bytes);
      started = true;
    }
    if (!ended) throw new Damage('its end is missing');
  } catch (error) {
    throw explained(file, error);
  }
}

export interface CheckedBackup {
  readonly file: string;
  readonly header: Header;
  readonly contents: Contents;
}

/** Reads the whole file, and throws unless it is sound and its store has at most `newestStore` migrations. */
export async function checkBackupFile(file: string, newestStore: number): Promise<CheckedBackup> {
  let backup: CheckedBackup | undefined;
  for await (const line of readBackupFile(file)) {
    if (line.type !== MAGIC) backup?.contents.add(line);
    else if (line.store > newestStore) throw newerRelease(file, "store's version", line.store, newestStore);
    else backup = { file, header: line, contents: new Contents(line) };
  }
  return backup as CheckedBackup;
}
