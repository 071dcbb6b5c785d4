const POLYNOMIAL = 0x82f63b78;

/** Eight tables of 256: table `n` gives the effect of a byte that `n` more bytes follow. */
const TABLES = new Int32Array(8 * 256);
for (let index = 0; index < TABLES.length; index++) {
  let crc = index < 256 ? index : (TABLES[index - 256] as number);
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ POLYNOMIAL : crc >>> 1;
  TABLES[index] = crc;
}

function effectOf(word: number, following: number): number {
  const table = following * 256;
  return (
    (TABLES[table + 768 + (word & 255)] as number) ^
    (TABLES[table + 512 + ((word >>> 8) & 255)] as number) ^
    (TABLES[table + 256 + ((word >>> 16) & 255)] as number) ^
    (TABLES[table + (word >>> 24)] as number)
  );
}

/** The checksum of Kafka's record batches, eight bytes a step. Node has only the other CRC-32. */
export function crc32c(bytes: Uint8Array): number {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const { length } = bytes;
  let crc = -1;
  let at = 0;
  for (; at + 8 <= length; at += 8) {
    crc = effectOf(crc ^ view.getInt32(at, true), 4) ^ effectOf(view.getInt32(at + 4, true), 0);
  }
  for (; at < length; at++) crc = (crc >>> 8) ^ (TABLES[(crc ^ view.getUint8(at)) & 255] as number);
  return ~crc >>> 0;
}
