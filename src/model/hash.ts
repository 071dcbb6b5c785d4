/**
 * A 52-bit hash, which a double and a BIGINT both hold exactly. Stored indexes depend on it, so it must never change.
 * It is written out because a call into node:crypto costs more than the index write that it serves.
 */
export function hash52(text: string, seed = 0): number {
  let high = 0x243f6a88 ^ seed;
  let low = 0x13198a2e + text.length;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    high = Math.imul(high ^ unit, 0x9e3779b1);
    high ^= high >>> 15;
    low = Math.imul(low + unit, 0x85ebca77);
    low ^= low >>> 13;
  }
  return (scramble(high + scramble(low)) >>> 12) * 2 ** 32 + (scramble(low ^ scramble(high)) >>> 0);
}

function scramble(word: number): number {
  const mixed = Math.imul(word ^ (word >>> 16), 0xc2b2ae3d);
  return mixed ^ (mixed >>> 15);
}
