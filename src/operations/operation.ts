import { z } from 'zod';
import type { Client } from '../config/config.ts';
import type { RawJson } from '../model/json.ts';
import { findNonXmlCharacter } from '../model/xml-text.ts';
import type { Services } from '../services/services.ts';

/** One thing that a caller can do. The routes, the OpenAPI document and the CLI's calls all come from these. */
export interface Operation<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodType = z.ZodType> {
  readonly method: 'GET' | 'POST';
  /** `{name}` marks a member of the input. The others go in the query of a GET, or the JSON body of a POST. */
  readonly path: string;
  readonly summary: string;
  /** With `client`, `run` checks the caller's rights itself. */
  readonly access: 'admin' | 'client';
  /** A POST only because its input is large. It is not recorded as an action. */
  readonly reads?: true;
  readonly input: Input;
  readonly output: Output;
  /** The media type of an answer that is text, not JSON: a string, or a `textStream`. */
  readonly produces?: string;
  run(hub: Services, input: z.output<Input>, caller: Client): Promise<z.input<Output>>;
}

export function operation<Input extends z.ZodObject, Output extends z.ZodType>(
  definition: Operation<Input, Output>,
): Operation<Input, Output> {
  return definition;
}

/** A name, an ID or a value to look for. */
export const term = z
  .string()
  .min(1)
  .max(1000)
  .refine((text) => findNonXmlCharacter(text) < 0, 'Must have no control characters');

export const replayId = z.coerce.number<number>().int().min(0);

export function pageSize(usual: number, most: number): z.ZodDefault<z.ZodCoercedNumber<number>> {
  return z.coerce.number<number>().int().min(1).max(most).default(usual);
}

/** Cuts a list that was read with one item more than `limit`, and gives the `after` of the next page if there is one. */
export function pageOf<Item, Place>(
  found: readonly Item[],
  limit: number,
  placeOf: (item: Item) => Place,
): { items: Item[]; next: Place | null } {
  return { items: found.slice(0, limit), next: found.length > limit ? placeOf(found[limit - 1] as Item) : null };
}

export const count = z.object({ count: z.int() });

/** Text of any length, which `run` gives in pieces as the caller takes them. */
export const textStream = z.string() as unknown as z.ZodType<string, AsyncIterable<string>>;

export const timestamp = z.iso.datetime();

export function isoTime(time: number): string;
export function isoTime(time: number | null | undefined): string | null;
export function isoTime(time: number | null | undefined): string | null {
  return time === null || time === undefined ? null : new Date(time).toISOString();
}

/** A record's fields. They are written out in advance, so that long numbers keep their digits. */
export const fields = z.record(z.string(), z.unknown()) as unknown as z.ZodType<Record<string, unknown>, RawJson>;
