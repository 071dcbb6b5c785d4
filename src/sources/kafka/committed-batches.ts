import type { FetchedPartition } from '../../log/kafka/kafkajs-internals.ts';
import { AT, batchesOf, COMPRESSED, RecordCursor, TRANSACTIONAL } from '../../log/kafka/record-batch.ts';
import { messageOf } from '../../model/problem.ts';
import { decompress } from './decompress.ts';
import type { KafkaMessage } from './message.ts';

const CONTROL = 0x20;

interface CommittedBatch {
  readonly messages: Iterable<KafkaMessage>;
  /** The offset after it. Compaction may have removed its last records, or all of them. */
  readonly next: number;
}

function headersAt(cursor: RecordCursor): KafkaMessage['headers'] {
  const count = cursor.varint();
  if (count <= 0) return undefined;
  return new Map(Array.from({ length: count }, () => [String(cursor.bytes()), cursor.bytes()]));
}

/** `expected` is the offset that follows the last message that was seen. */
function* messagesIn(
  batch: Buffer,
  records: Buffer,
  from: number,
  seen: { expected: number },
): Generator<KafkaMessage> {
  const base = Number(batch.readBigInt64BE(AT.baseOffset));
  const baseTime = Number(batch.readBigInt64BE(AT.baseTime));
  for (const cursor = new RecordCursor(records, 0); cursor.at < records.length; ) {
    const end = cursor.varint() + cursor.at;
    cursor.at++; // attributes
    const time = baseTime + cursor.varint();
    const offset = base + cursor.varint();
    if (offset >= from) {
      const afterGap = offset > seen.expected || undefined;
      seen.expected = offset + 1;
      yield { offset, time, key: cursor.bytes(), value: cursor.bytes(), headers: headersAt(cursor), afterGap };
    }
    cursor.at = end;
  }
}

/** Unpacks what a fetch gave a batch at a time, leaving out transactions' markers and what was aborted. */
export async function* committedBatches(
  { batches, aborted }: Pick<FetchedPartition, 'batches' | 'aborted'>,
  from: number,
): AsyncGenerator<CommittedBatch> {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<string>();
  const seen = { expected: from };
  for (const { batch, base, last } of batchesOf(batches)) {
    for (let next = ahead.at(-1); next && next.firstOffset <= last; ahead.pop(), next = ahead.at(-1)) {
      aborting.add(next.producerId);
    }
    const attributes = batch.readInt16BE(AT.attributes);
    const producer = attributes & TRANSACTIONAL ? String(batch.readBigInt64BE(AT.producerId)) : '';
    if (attributes & CONTROL) aborting.delete(producer);
    if (last < from) continue;

    let messages: Iterable<KafkaMessage> = [];
    if (attributes & CONTROL || aborting.has(producer)) {
      if (seen.expected >= base) seen.expected = last + 1;
    } else if (batch.readInt32BE(AT.count) > 0) {
      const packed = batch.subarray(AT.records);
      try {
        const records = attributes & COMPRESSED ? await decompress(attributes & COMPRESSED, packed) : packed;
        messages = messagesIn(batch, records, from, seen);
      } catch (error) {
        const fault = `The batch of offsets ${base} to ${last} cannot be unpacked: ${messageOf(error)}.`;
        messages = [{ offset: last, time: 0, key: null, value: batch, fault }];
      }
    }
    yield { messages, next: last + 1 };
  }
}
