import { createHash } from 'node:crypto';

const BASE_62 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const CHECK_CHARACTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ012345';

/** The character that records which of the five characters from `start` are capitals. */
function checkCharacter(id: string, start: number): string {
  let capitals = 0;
  for (let bit = 0; bit < 5; bit++) {
    const unit = id.charCodeAt(start + bit);
    if (unit >= 65 && unit <= 90) capitals |= 1 << bit;
  }
  return CHECK_CHARACTERS.charAt(capitals);
}

/** Turns a case-sensitive ID of 15 characters into the form with 18. */
export function withChecksum(id: string): string {
  return id + checkCharacter(id, 0) + checkCharacter(id, 5) + checkCharacter(id, 10);
}

/** The 18-character form of an ID of 15 or 18 characters, or nothing if it is neither. */
export function asSalesforceId(text: string): string | undefined {
  if (!/^[a-zA-Z0-9]{15}([a-zA-Z0-9]{3})?$/.test(text)) return undefined;
  return text.length === 15 ? withChecksum(text) : text;
}

/** Up to 32 letters and digits that depend only on `seed`. */
export function digestCharacters(seed: string, length: number): string {
  const bytes = createHash('sha256').update(seed).digest().subarray(0, length);
  return Array.from(bytes, (byte) => BASE_62.charAt(byte % 62)).join('');
}

/** An ID with a three-character prefix that depends only on `seed`. */
export function derivedSalesforceId(prefix: string, seed: string): string {
  return withChecksum(prefix + digestCharacters(seed, 12));
}

export function toBase62(value: number, length: number): string {
  let digits = '';
  for (let rest = value; digits.length < length; rest = Math.floor(rest / 62))
    digits = BASE_62.charAt(rest % 62) + digits;
  return digits;
}

export function fromBase62(digits: string): number {
  return [...digits].reduce((value, digit) => value * 62 + BASE_62.indexOf(digit), 0);
}
