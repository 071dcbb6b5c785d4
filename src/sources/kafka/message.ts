import { isUtf8 } from 'node:buffer';
import { parseJson } from '../../model/json.ts';
import { messageOf } from '../../model/problem.ts';
import { Unreadable } from '../source-event.ts';

/** One record of a topic. */
export interface KafkaMessage {
  readonly offset: number;
  readonly time: number;
  readonly key: Buffer | null;
  readonly value: Buffer | null;
  readonly headers?: ReadonlyMap<string, Buffer | null>;
  /** Whether the offset before it is empty, as compaction leaves it. */
  readonly afterGap?: boolean;
  /** Set on what stands for a whole batch that cannot be unpacked. Its value is the batch. */
  readonly fault?: string;
}

type KeptBytes = string | { base64: string } | null;

const utf8 = new TextDecoder();

/** `what` is the key, the value or a header. */
export function textOf(bytes: Buffer, what: string): string {
  if (bytes[0] === 0) throw new Unreadable(`The ${what} looks like Avro or Protobuf. The source reads only JSON.`);
  if (!isUtf8(bytes)) throw new Unreadable(`The ${what} is not UTF-8 text.`);
  return utf8.decode(bytes);
}

export function jsonOf(text: string, what: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Unreadable(`The ${what} is not JSON: ${messageOf(error)}`);
  }
}

const keep = (bytes: Buffer | null): KeptBytes =>
  bytes && (isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString('base64') });

const restore = (kept: KeptBytes): Buffer | null =>
  kept === null ? null : typeof kept === 'string' ? Buffer.from(kept) : Buffer.from(kept.base64, 'base64');

/** The message as JSON that keeps every byte. `life` tells its topic from others. */
export function keepMessage({ key, value, headers, ...rest }: KafkaMessage, life: string): string {
  const kept = headers && Object.fromEntries([...headers].map(([name, bytes]) => [name, keep(bytes)]));
  return JSON.stringify({ key: keep(key), value: keep(value), headers: kept, ...rest, life });
}

export function restoreMessage(body: string): { message: KafkaMessage; life: string } {
  const { key, value, headers: kept = {}, life, ...rest } = JSON.parse(body);
  const headers = new Map(Object.entries<KeptBytes>(kept).map(([name, bytes]) => [name, restore(bytes)]));
  return { message: { ...rest, key: restore(key), value: restore(value), headers }, life };
}
