import type { Param } from './sql.ts';

const TEXT_OID = 25;
const HEADER_BYTES = 20;

/**
 * A `text[]` parameter in PostgreSQL's binary form, which is how pg sends a Buffer. In the text form every quote of every
 * stored JSON body would be escaped here, and unescaped again by the server.
 */
export function textArray(values: readonly Param[]): Buffer {
  const texts = values.map((value) => (value === null ? null : String(value)));
  const size = texts.reduce((sum, text) => sum + 4 + (text === null ? 0 : Buffer.byteLength(text)), HEADER_BYTES);
  const buffer = Buffer.allocUnsafe(size);
  let at = 0;
  // The number of dimensions, whether there are nulls, the type, the length, and the first index.
  for (const word of [1, Number(texts.includes(null)), TEXT_OID, texts.length, 1]) at = buffer.writeInt32BE(word, at);
  for (const text of texts) {
    const length = text === null ? -1 : buffer.write(text, at + 4);
    at = buffer.writeInt32BE(length, at) + Math.max(length, 0);
  }
  return buffer;
}

export function bigintArray(values: readonly Param[]): string {
  return JSON.stringify(values).replace('[', '{').replace(']', '}');
}
