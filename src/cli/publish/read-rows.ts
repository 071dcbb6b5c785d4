import type { Channel } from '../../model/channel.ts';
import { csvRows } from './csv-rows.ts';
import { jsonRows } from './json-rows.ts';
import { countLineBreaks, type ReadOptions, type Rows, UnreadableFile } from './row.ts';

const LONGEST_HEADER = 100_000;

/** The rows of a CSV, JSON or NDJSON file. A name that does not tell them apart leaves it to the first character. */
export async function* readRows(
  name: string,
  bytes: AsyncIterable<Buffer>,
  channel: Channel,
  options: ReadOptions,
): Rows {
  if (/\.(xlsx?|ods|numbers)$/i.test(name)) throw new UnreadableFile('This is a workbook. Save it as "CSV UTF-8".');
  const chunks = decode(bytes, options.encoding);
  const start = await firstLines(chunks);
  if (start.length < LONGEST_HEADER && start.trim() === '') {
    throw new UnreadableFile('The file is empty. Did the export that made it fail?');
  }
  async function* text(): AsyncGenerator<string> {
    yield start;
    yield* chunks;
  }
  const isJson = /\.(json|ndjson|jsonl)$/i.test(name) || (!/\.[ct]sv$/i.test(name) && /^\s*[[{]/.test(start));
  yield* (isJson ? jsonRows : csvRows)(text(), start, channel, options);
}

async function* decode(bytes: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const read = (chunk?: Buffer): string => {
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new UnreadableFile(
        `The file is not ${decoder.encoding.toUpperCase()} text. Save it as UTF-8, or name its encoding: ` +
          '--encoding windows-1252 for Excel\'s plain "CSV", --encoding utf-16 for "Unicode Text" and PowerShell.',
      );
    }
  };
  for await (const chunk of bytes) yield read(chunk);
  yield read();
}

/** Enough text to hold the whole first line that is not empty, however a pipe cuts it. */
async function firstLines(chunks: AsyncGenerator<string>): Promise<string> {
  let text = '';
  while (countLineBreaks(text.trimStart()) === 0 && text.length < LONGEST_HEADER) {
    const { done, value } = await chunks.next();
    if (done) break;
    text += value;
  }
  return text;
}
