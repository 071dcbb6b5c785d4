import type { VNode } from 'preact';
import { number } from '../../../model/counts.ts';
import { formatDuration, SECOND } from '../../../model/duration.ts';
import { toJson } from '../../../model/json.ts';
import { link } from '../format.ts';
import { Facts } from './page.tsx';
import type { Tone } from './states.tsx';

const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'long' });

function distance(at: string): string {
  const ahead = Math.round((Date.parse(at) - Date.now()) / SECOND) * SECOND;
  if (ahead === 0) return 'now';
  const span = formatDuration(Math.abs(ahead)).replace(/\.\d(?=[sm])/, '');
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}

/** How far off a time is, with the time itself at hand. */
export function Time({ at, exact }: { at: string | null; exact?: boolean }): VNode {
  if (at === null) return <span class="muted">–</span>;
  const [shown, hint] = [distance(at), EXACT.format(new Date(at))];
  return (
    <time dateTime={at} title={exact ? shown : hint}>
      {exact ? hint : shown}
    </time>
  );
}

/** Zero stays in the background. Anything else takes its tone, and leads to what it counts. */
export function Count({ value, href, tone }: { value: number; href?: string; tone?: Tone }): VNode {
  if (value === 0) return <span class="muted">0</span>;
  return href ? (
    <a class={`figure ${tone ?? ''}`} href={href}>
      {number(value)}
    </a>
  ) : (
    <span>{number(value)}</span>
  );
}

export function RecordLink({ id, object }: { id: string; object?: string }): VNode {
  return (
    <a class="id" href={link('/records', { record: id, object })} title={id}>
      {id}
    </a>
  );
}

export function MessageLink({ id }: { id: string }): VNode {
  return (
    <a class="id" href={`/messages/${id}`}>
      {id}
    </a>
  );
}

type Fields = Readonly<Record<string, unknown>>;

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : toJson(value);
}

export function Value({ value }: { value: unknown }): VNode {
  return value === null || value === undefined ? (
    <span class="muted">null</span>
  ) : (
    <span class="value">{textOf(value)}</span>
  );
}

export function FieldList({ fields }: { fields: Fields }): VNode {
  const facts = Object.entries(fields).map(([name, value]) => [name, <Value key={name} value={value} />]);
  return facts.length > 0 ? <Facts facts={Object.fromEntries(facts)} /> : <p class="inset muted">It has no values.</p>;
}

/** Fields on one line, which opens to show them all. */
export function FieldLine({ fields }: { fields: Fields }): VNode {
  const line = Object.entries(fields).map(([name, value]) => `${name}: ${textOf(value).slice(0, 100)}`);
  return (
    <details>
      <summary>{line.join(' · ') || 'No values'}</summary>
      <FieldList fields={fields} />
    </details>
  );
}

/** Text from outside, as it came. */
export function Verbatim({ text }: { text: string }): VNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
  return <pre tabIndex={0}>{text}</pre>;
}
