import { parseJson } from '../model/json.ts';
import { messageOf, Problem } from '../model/problem.ts';

export const MAX_REQUEST_BYTES = 10 * 1024 * 1024;
export const MAX_REQUEST_EVENTS = 10_000;

function checkCount(count: number): void {
  if (count <= MAX_REQUEST_EVENTS) return;
  throw new Problem(
    'too-large',
    `The request has ${count} events, and the limit is ${MAX_REQUEST_EVENTS}. Send fewer at a time.`,
  );
}

function parseLines(text: string): unknown[] {
  const lines = text.split('\n').filter((line) => line.trim() !== '');
  checkCount(lines.length);
  return lines.map((line, index) => {
    try {
      return parseJson(line);
    } catch (error) {
      const message = `The line is not JSON: ${messageOf(error)}`;
      throw new Problem('malformed-body', `Nothing was stored. Event ${index}: ${message}`, {
        errors: [{ index, message }],
      });
    }
  });
}

/** The events in a publish request: one, an array, or one a line. */
export function parseEvents(text: string, contentType: string): readonly unknown[] {
  if (/ndjson|jsonl/i.test(contentType)) return parseLines(text);
  let body: unknown;
  try {
    body = parseJson(text);
  } catch (error) {
    const hint = 'For one event a line, send Content-Type: application/x-ndjson.';
    throw new Problem('malformed-body', `The body is not JSON: ${messageOf(error)}. ${hint}`);
  }
  const events = Array.isArray(body) ? body : [body];
  checkCount(events.length);
  return events;
}
