// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that XML 1.0 forbids
const FORBIDDEN = /[\x00-\x08\x0B\x0C\x0E-\x1F\uD800-\uDFFF\uFFFE\uFFFF]/u;

const SPECIAL = /[&<>"\r]/;
const EVERY_SPECIAL = new RegExp(SPECIAL, 'g');
// A parser turns a literal carriage return into a line feed.
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', '\r': '&#13;' };

/** The position of the first character that no XML document can carry, even escaped, or -1. */
export function findNonXmlCharacter(text: string): number {
  return text.search(FORBIDDEN);
}

/** Makes text safe inside an element or a double-quoted attribute. */
export function escapeXml(text: string): string {
  return SPECIAL.test(text) ? text.replace(EVERY_SPECIAL, (character) => ENTITIES[character] as string) : text;
}
