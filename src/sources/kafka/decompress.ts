import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';

const MAX_BATCH_MB = 128;
const MAX_BATCH_BYTES = MAX_BATCH_MB * 1024 * 1024;

function checkSize(bytes: number): void {
  if (bytes > MAX_BATCH_BYTES) throw new Error(`it holds more than ${MAX_BATCH_MB} MB`);
}

const XERIAL = Buffer.from('\x82SNAPPY\0', 'latin1');

/** Java's producer cuts a batch into blocks, each after its length. Other producers write one block. */
async function unsnappy(bytes: Buffer): Promise<Buffer> {
  const codec = (await import('kafkajs-snappy')).default();
  if (!bytes.subarray(0, XERIAL.length).equals(XERIAL)) return codec.decompress(bytes);
  // The codec would do this too, in time that grows with the square of the batch.
  const blocks: Buffer[] = [];
  for (let at = 16; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    blocks.push(await codec.decompress(bytes.subarray(at + 4, end)));
    at = end;
  }
  return Buffer.concat(blocks);
}

async function unzstd(bytes: Buffer): Promise<Buffer> {
  const { Decompress } = await import('fzstd');
  const blocks: Uint8Array[] = [];
  let size = 0;
  new Decompress((block) => {
    size += block.length;
    checkSize(size);
    blocks.push(block);
  }).push(bytes, true);
  return Buffer.concat(blocks);
}

/** By the number in a batch's attributes. */
const CODECS: Readonly<Record<number, (bytes: Buffer) => Promise<Buffer>>> = {
  1: (bytes) => promisify(gunzip)(bytes, { maxOutputLength: MAX_BATCH_BYTES, chunkSize: 256 * 1024 }),
  2: unsnappy,
  3: async (bytes) => (await import('lz4-napi')).decompressFrameSync(bytes),
  4: unzstd,
};

export async function decompress(codec: number, bytes: Buffer): Promise<Buffer> {
  const unpack = CODECS[codec];
  if (!unpack) throw new Error(`this release knows no compression number ${codec}`);
  const records = await unpack(bytes);
  checkSize(records.length);
  return records;
}
