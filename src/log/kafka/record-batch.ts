import { crc32c } from './crc32c.ts';

// Kafka's record batch, version 2: https://kafka.apache.org/documentation/#recordbatch
// It is written and read here because kafkajs spends several buffers on each record and verifies no checksum.

/** Where each field of the header starts. */
export const AT = {
  baseOffset: 0,
  length: 8,
  leaderEpoch: 12,
  magic: 16,
  crc: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  baseTime: 27,
  maxTime: 35,
  producerId: 43,
  producerEpoch: 51,
  baseSequence: 53,
  count: 57,
  records: 61,
} as const;

const MAGIC = 2;
export const COMPRESSED = 0x07;
export const TRANSACTIONAL = 0x10;

/** The most that a record takes beside its key and value. */
const RECORD_OVERHEAD = 32;

export interface NewRecord {
  readonly key: string;
  readonly value: string;
  readonly time: number;
  readonly keyBytes: number;
  readonly valueBytes: number;
}

/** What lets the broker know a batch that it has stored already. */
export interface BatchIdentity {
  readonly producerId: bigint;
  readonly epoch: number;
  readonly sequence: number;
}

/** A record's value, or what it is in place of a plain value. */
export type StoredRecord = { readonly offset: number } & ({ readonly value: Buffer } | { readonly other: string });

export function newRecord(key: string, value: string, time: number): NewRecord {
  return { key, value, time, keyBytes: Buffer.byteLength(key), valueBytes: Buffer.byteLength(value) };
}

export function sizeOf(record: NewRecord): number {
  return RECORD_OVERHEAD + record.keyBytes + record.valueBytes;
}

// Varints use arithmetic, not shifts, because the difference of two times can pass 32 bits.
const zigzag = (value: number): number => (value < 0 ? -2 * value - 1 : 2 * value);

function varintSize(value: number): number {
  let size = 1;
  for (let rest = zigzag(value); rest > 127; rest = Math.floor(rest / 128)) size++;
  return size;
}

function writeVarint(buffer: Buffer, start: number, value: number): number {
  let at = start;
  let rest = zigzag(value);
  for (; rest > 127; rest = Math.floor(rest / 128)) buffer[at++] = (rest % 128) + 128;
  buffer[at] = rest;
  return at + 1;
}

export function encodeBatch(records: readonly NewRecord[], identity: BatchIdentity): Buffer {
  const buffer = Buffer.allocUnsafe(records.reduce((bytes, record) => bytes + sizeOf(record), AT.records as number));
  const baseTime = records[0]?.time ?? 0;
  let maxTime = baseTime;
  let at: number = AT.records;
  for (const [index, { key, value, time, keyBytes, valueBytes }] of records.entries()) {
    const varints = varintSize(time - baseTime) + varintSize(index) + varintSize(keyBytes) + varintSize(valueBytes);
    at = writeVarint(buffer, at, 2 + varints + keyBytes + valueBytes);
    buffer[at++] = 0; // attributes
    at = writeVarint(buffer, at, time - baseTime);
    at = writeVarint(buffer, at, index);
    at = writeVarint(buffer, at, keyBytes);
    at += buffer.write(key, at);
    at = writeVarint(buffer, at, valueBytes);
    at += buffer.write(value, at);
    buffer[at++] = 0; // headers
    maxTime = Math.max(maxTime, time);
  }
  buffer.writeBigInt64BE(0n, AT.baseOffset);
  buffer.writeInt32BE(at - AT.leaderEpoch, AT.length);
  buffer.writeInt32BE(-1, AT.leaderEpoch);
  buffer.writeInt8(MAGIC, AT.magic);
  buffer.writeInt16BE(0, AT.attributes);
  buffer.writeInt32BE(records.length - 1, AT.lastOffsetDelta);
  buffer.writeBigInt64BE(BigInt(baseTime), AT.baseTime);
  buffer.writeBigInt64BE(BigInt(maxTime), AT.maxTime);
  buffer.writeBigInt64BE(identity.producerId, AT.producerId);
  buffer.writeInt16BE(identity.epoch, AT.producerEpoch);
  buffer.writeInt32BE(identity.sequence, AT.baseSequence);
  buffer.writeInt32BE(records.length, AT.count);
  buffer.writeUInt32BE(crc32c(buffer.subarray(AT.attributes, at)), AT.crc);
  return buffer.subarray(0, at);
}

/** Reads the parts of records one after another. */
export class RecordCursor {
  constructor(
    private readonly buffer: Buffer,
    public at: number,
  ) {}

  varint(): number {
    let value = 0;
    for (let scale = 1, byte = 128; byte > 127; scale *= 128) {
      byte = this.buffer[this.at++] as number;
      value += (byte & 127) * scale;
    }
    return value % 2 ? -(value + 1) / 2 : value / 2;
  }

  skipBytes(): void {
    const length = this.varint();
    this.at += Math.max(length, 0);
  }

  bytes(): Buffer | null {
    const length = this.varint();
    if (length < 0) return null;
    this.at += length;
    return this.buffer.subarray(this.at - length, this.at);
  }
}

/** The whole batches in what a fetch gave, which may end with part of one. Throws at one that is damaged. */
export function* batchesOf(bytes: Buffer): Generator<{ batch: Buffer; base: number; last: number }> {
  for (let start = 0; start + AT.records <= bytes.length; ) {
    const end = start + AT.leaderEpoch + bytes.readUInt32BE(start + AT.length);
    if (end > bytes.length) return;
    const batch = bytes.subarray(start, end);
    const base = Number(batch.readBigInt64BE(AT.baseOffset));
    if (batch[AT.magic] !== MAGIC || crc32c(batch.subarray(AT.attributes)) !== batch.readUInt32BE(AT.crc)) {
      throw new Error(`The batch at offset ${base} is damaged: its checksum is wrong.`);
    }
    yield { batch, base, last: base + batch.readInt32BE(AT.lastOffsetDelta) };
    start = end;
  }
}

/** Reads what a fetch gave, which starts with the whole batch that holds `from`. */
export function* decodeBatches(bytes: Buffer, from: number): Generator<StoredRecord> {
  for (const { batch, base, last } of batchesOf(bytes)) {
    const attributes = batch.readInt16BE(AT.attributes);
    if (attributes & (COMPRESSED | TRANSACTIONAL)) {
      const other = attributes & TRANSACTIONAL ? 'part of a transaction' : 'compressed';
      for (let offset = Math.max(base, from); offset <= last; offset++) yield { offset, other };
      continue;
    }
    for (const cursor = new RecordCursor(batch, AT.records); cursor.at < batch.length; ) {
      const end = cursor.varint() + cursor.at;
      cursor.at++; // attributes
      cursor.varint(); // time
      const offset = base + cursor.varint();
      if (offset >= from) {
        cursor.skipBytes(); // key
        const value = cursor.bytes();
        yield value ? { offset, value } : { offset, other: 'null' };
      }
      cursor.at = end;
    }
  }
}
