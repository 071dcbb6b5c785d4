import { z } from 'zod';
import { DURATION, formatDuration, type Milliseconds, parseDuration } from '../model/duration.ts';
import { didYouMean } from '../model/names.ts';
import { asSalesforceId } from '../model/salesforce-id.ts';
import { isPlainObject, shown } from '../model/values.ts';
import type { Path, Report } from './config-error.ts';

// The building blocks of the file's schema. Every value reaches them as text.

declare module 'zod' {
  /** What the JSON Schema and docs/configuration.md need to know, beside a setting's description. */
  interface GlobalMeta {
    /** What to call a value that is text of a certain form. */
    kind?: string;
    /** A schema of the other spellings that a `preprocess` takes. To name its type here would be circular. */
    shorthand?: unknown;
  }
}

/** A key with no value after it. */
export const nothing = z.literal('');

/** A map with fixed keys. For an unknown key, the error holds one hint a line, in the order of the keys. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => didYouMean(key, Object.keys(shape))).join('\n')
        : undefined,
  });
}

/** A map of things that the user names. */
export function named<Item extends z.ZodType>(
  name: z.ZodString,
  item: Item,
): z.ZodType<Record<string, z.output<Item>>> {
  const entries = z.record(name, item).superRefine((map, context) => {
    const seen = new Map<string, string>();
    for (const key of Object.keys(map)) {
      const twin = seen.get(key.toLowerCase());
      if (twin) context.addIssue({ code: 'custom', path: [key], message: `Differs from ${twin} only in letter case.` });
      seen.set(key.toLowerCase(), key);
    }
  });
  return z
    .preprocess((value) => (value === '' ? {} : value), entries)
    .meta({ shorthand: nothing })
    .default({});
}

/** A list, where one item may stand alone. */
export function list<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z
    .preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item))
    .meta({ shorthand: item });
}

export function nonEmptyList<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return list(item).refine((items) => items.length > 0, 'Must name at least one.');
}

export const text = z.string().min(1, 'Must not be empty.');

/** The name of an object, an event type or a field. It becomes an XML element and part of a topic's name. */
export const apiName = z
  .string()
  .regex(/^[A-Za-z]\w{0,119}$/, 'A name starts with a letter, and has up to 120 letters, digits and underscores.');

export const label = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,79}$/, 'A name starts with a letter, and has up to 80 letters, digits, - and _.');

export const flag: z.ZodType<boolean> = z.preprocess(
  (value) => (/^(true|false)$/i.test(String(value)) ? String(value).length === 4 : value),
  z.boolean('Must be true or false.'),
);

export function wholeNumber(min: number, max: number): z.ZodType<number> {
  const error = `Must be a whole number from ${min} to ${max}.`;
  return z.preprocess(
    (value) => (/^\d+$/.test(String(value)) ? Number(value) : value),
    z.int(error).min(min, error).max(max, error),
  );
}

export function duration(max: Milliseconds): z.ZodType<Milliseconds, string> {
  return z
    .string()
    .regex(DURATION, 'Must be a duration with a unit, such as 200ms, 15s, 60m, 24h or 7d.')
    .transform((value) => parseDuration(value) as Milliseconds)
    .refine((value) => value > 0 && value <= max, `Must be more than zero, and at most ${formatDuration(max)}.`)
    .meta({ kind: `duration to ${formatDuration(max)}` });
}

export const httpUrl = z
  .url({
    protocol: /^https?$/,
    error: (issue) => (issue.input === undefined ? undefined : 'Must be a URL that starts with http:// or https://.'),
  })
  .meta({ kind: 'URL' });

export const apiVersion = z
  .string()
  .regex(/^\d+\.0$/, 'Must be a version such as 66.0.')
  .default('66.0');

export function salesforceId(prefix: string): z.ZodType<string, string> {
  return z
    .string()
    .refine(
      (id) => id.startsWith(prefix) && asSalesforceId(id),
      `Must be 15 or 18 letters and digits, starting ${prefix}.`,
    )
    .transform((id) => asSalesforceId(id) as string);
}

/** One of several sections, chosen by its `type`. */
export function oneOf<All extends Record<string, z.ZodObject>>(sections: All): z.ZodType<z.output<All[keyof All]>> {
  return z.discriminatedUnion('type', Object.values(sections) as [All[keyof All]], {
    error: ({ input }) => {
      if (!isPlainObject(input)) return undefined;
      return input.type === undefined
        ? `Is required. ${didYouMean('', Object.keys(sections))}`
        : notAllowed(input.type, Object.keys(sections));
    },
  });
}

function notAllowed(value: unknown, choices: readonly string[]): string {
  return `${shown(value)} is not allowed here. ${didYouMean(String(value), choices)}`;
}

const KINDS: Record<string, string> = { string: 'a single value', array: 'a list such as [a, b]' };

function describe(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'Is required.';
  if (issue.code === 'invalid_type') return `Must be ${KINDS[issue.expected] ?? 'a map of keys and values'}.`;
  if (issue.code === 'invalid_value') return notAllowed(issue.input, issue.values.map(String));
  if (issue.code === 'invalid_key') return issue.issues[0]?.message;
  return undefined;
}

/** Checks content against a schema, and reports each mistake at its key. */
export function parseSettings<T>(schema: z.ZodType<T>, content: unknown, report: Report): T | undefined {
  const result = schema.safeParse(content, { error: describe });
  for (const issue of result.error?.issues ?? []) {
    const path = issue.path as Path;
    if (issue.code !== 'unrecognized_keys') report(path, issue.message);
    else {
      const hints = issue.message.split('\n');
      for (const [index, key] of issue.keys.entries()) report([...path, key], `Unknown setting. ${hints[index]}`);
    }
  }
  return result.data;
}
