import { createHash } from 'node:crypto';
import { applyPatch } from 'diff';

/** How Salesforce sends a small change to a long text. */
interface TextDiff {
  readonly diff: string;
}

export function isTextDiff(value: unknown): value is TextDiff {
  return typeof (value as TextDiff | null)?.diff === 'string';
}

function patched(before: string, diff: string): string[] | undefined {
  // The diff is of lines without their endings, and does not mark a last line that has none.
  const unixLines = (text: string): string => text.replace(/\r\n?/g, '\n');
  try {
    const after = applyPatch(`${unixLines(before)}\n`, unixLines(diff));
    return after === false ? undefined : after.slice(0, -1).split('\n');
  } catch {
    return undefined;
  }
}

/** The new text, or nothing unless it has the SHA-256 hash that the diff states. */
export function applyTextDiff(before: unknown, { diff }: TextDiff): string | undefined {
  const hash = /^\+\+\+ ([0-9a-f]{64})/im.exec(diff)?.[1]?.toLowerCase();
  const lines = typeof before === 'string' ? patched(before, diff) : undefined;
  return ['\n', '\r\n']
    .map((ending) => lines?.join(ending))
    .find((text) => text !== undefined && createHash('sha256').update(text).digest('hex') === hash);
}
