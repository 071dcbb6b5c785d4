// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that XML 1.0 forbids
const FORBIDDEN = /[\x00-\x08\x0B\x0C\x0E-\x1F\uD800-\uDFFF\uFFFE\uFFFF]/u;

const SPECIAL = /[&<>"\r]/;

/** The position of the first character that no XML document can carry, even escaped, or -1. */
export function findNonXmlCharacter(text: string): number {
  return text.search(FORBIDDEN);
}

/** Makes text safe inside an element or a double-quoted attribute. */
export function escapeXml(text: string): string {
  if (!SPECIAL.test(text)) return text;
  // A parser would turn a literal carriage return into a line feed.
  return text
    .replace(/&/g, '&amp;')
    .replace(/</g, '&lt;')
    .replace(/>/g, '&gt;')
    .replace(/"/g, '&quot;')
    .replace(/\r/g, '&#13;');
}
