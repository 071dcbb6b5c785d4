import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import { Contents, type Header, type Part } from './format.ts';

async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

/** The file appears whole or not at all, and only its owner can read it. */
export async function writeBackupFile(
  file: string,
  header: Header,
  parts: AsyncIterable<Part> | Iterable<Part>,
  signal?: AbortSignal,
): Promise<Contents> {
  if (existsSync(file)) throw new Error(`${file} exists already. Choose another name.`);
  if (!existsSync(dirname(file))) throw new Error(`There is no folder ${dirname(file)}.`);
  const contents = new Contents(header);
  const hash = createHash('sha256');

  function line(value: object): Buffer {
    const bytes = Buffer.from(`${JSON.stringify(value)}\n`);
    hash.update(bytes);
    return bytes;
  }

  async function* lines(): AsyncGenerator<Buffer> {
    yield line(header);
    for await (const part of parts) {
      contents.add(part);
      yield line(part);
    }
    yield line({ type: 'end', sha256: hash.copy().digest('hex') });
  }

  const partial = `${file}.${randomUUID().slice(0, 8)}.partial`;
  try {
    const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 256 * 1024 });
    // The next line is read while this one is compressed.
    await pipeline(
      Readable.from(lines(), { highWaterMark: 1 }),
      gzip,
      createWriteStream(partial, { flags: 'wx', mode: 0o600 }),
      { signal },
    );
    await sync(partial);
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
  // Windows cannot sync a folder.
  if (process.platform !== 'win32') await sync(dirname(file));
  return contents;
}
