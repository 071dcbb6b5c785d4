import { z } from 'zod';

export type JsonSchema = Record<string, unknown>;

/** A part of the config's schema, as a person writes it. */
export interface Setting {
  readonly kind: string;
  readonly meaning?: string;
  readonly default?: unknown;
  readonly optional?: boolean;
  /** Each way to write it, as an editor reads YAML. */
  readonly spellings: readonly JsonSchema[];
  /** A section's settings. */
  readonly members?: Readonly<Record<string, Setting>>;
  /** What stands under each name of a map. */
  readonly entry?: Setting;
  /** The sections from which `type` picks one. */
  readonly variants?: readonly Setting[];
}

export const VARIABLE = /\$\{\w+\}/.source;
const variable = { $ref: '#/definitions/variable' };

export function jsonSchemaOf({ spellings, meaning, default: usual }: Setting): JsonSchema {
  const distinct = [...new Map(spellings.map((spelling) => [JSON.stringify(spelling), spelling])).values()];
  return { description: meaning, default: usual, ...(distinct.length > 1 ? { anyOf: distinct } : distinct[0]) };
}

/** The hub takes every value as text, where an editor sees `0123` as a number and `NULL` as nothing. */
function textSetting(schema: z.ZodType): Setting {
  const checks = (schema.def.checks ?? []).map((check) => check._zod.def as { check: string; pattern?: RegExp });
  const form = checks.find(({ pattern }) => pattern)?.pattern;
  // JSON Schema can neither ignore letter case nor trim.
  const exact = form && !form.ignoreCase && !checks.some(({ check }) => check === 'overwrite');
  const pattern = exact ? `${form.source}|${VARIABLE}` : undefined;
  return { kind: 'text', spellings: [{ type: ['string', 'number', 'boolean', 'null'], pattern }] };
}

function choiceSetting(choices: readonly unknown[]): Setting {
  const asSeen = (choice: unknown): unknown[] =>
    choice === '' ? [null] : /^(true|false|[\d.]+)$/.test(String(choice)) ? [JSON.parse(String(choice))] : [];
  return {
    kind: choices.map((choice) => `\`${choice}\``).join(', '),
    spellings: [{ enum: [...choices, ...choices.flatMap(asSeen)] }, variable],
  };
}

function sectionSetting({ shape }: z.ZodObject): Setting {
  const members = Object.entries(shape).map(([name, member]) => [name, settingOf(member)] as const);
  const properties = Object.fromEntries(members.map(([name, member]) => [name, jsonSchemaOf(member)]));
  const required = members.filter(([, { optional }]) => !optional).map(([name]) => name);
  return {
    kind: 'section',
    members: Object.fromEntries(members),
    spellings: [{ type: 'object', properties, required, additionalProperties: false }],
  };
}

function unionSetting(schema: z.ZodUnion): Setting {
  const options = schema.options.map((option) => settingOf(option as z.ZodType));
  const spellings = options.flatMap((option) => option.spellings);
  if (schema instanceof z.ZodDiscriminatedUnion) return { kind: 'section', variants: options, spellings };
  return { ...(options.at(-1) as Setting), spellings };
}

function pipeSetting(schema: z.ZodPipe): Setting {
  if (!(schema.in instanceof z.ZodTransform)) return settingOf(schema.in as z.ZodType);
  const full = settingOf(schema.out as z.ZodType);
  if (schema.out instanceof z.ZodBoolean || schema.out instanceof z.ZodNumber) return full;
  const shorthand = schema.meta()?.shorthand as z.ZodType | undefined;
  if (!shorthand) throw new Error(`A preprocess of a ${full.kind} must say what it takes, in .meta({ shorthand }).`);
  return { ...full, spellings: [...full.spellings, ...settingOf(shorthand).spellings] };
}

function bareSetting(schema: z.ZodType): Setting {
  if (schema instanceof z.ZodOptional) return { ...settingOf(schema.unwrap() as z.ZodType), optional: true };
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    const usual = schema.def.defaultValue;
    const isEmpty = /^(""|\[]|\{.*})$/.test(JSON.stringify(usual));
    return { ...settingOf(schema.unwrap() as z.ZodType), optional: true, default: isEmpty ? undefined : usual };
  }
  if (schema instanceof z.ZodPipe) return pipeSetting(schema);
  if (schema instanceof z.ZodObject) return sectionSetting(schema);
  if (schema instanceof z.ZodUnion) return unionSetting(schema);
  if (schema instanceof z.ZodEnum) return choiceSetting(schema.options);
  if (schema instanceof z.ZodLiteral) return choiceSetting([...schema.values]);
  if (schema instanceof z.ZodLazy) return { kind: 'any', spellings: [{}] };
  if (schema instanceof z.ZodRecord) {
    const entry = settingOf(schema.valueType as z.ZodType);
    return { kind: 'map', entry, spellings: [{ type: 'object', additionalProperties: jsonSchemaOf(entry) }] };
  }
  if (schema instanceof z.ZodArray) {
    const item = settingOf(schema.element as z.ZodType);
    const kind = item.kind === 'text' ? 'list' : `list of ${item.kind}`;
    return { kind, spellings: [{ type: 'array', items: jsonSchemaOf(item) }] };
  }
  if (schema instanceof z.ZodBoolean) {
    const word = { type: 'string', pattern: '^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$' };
    return { kind: 'flag', spellings: [{ type: 'boolean' }, word, variable] };
  }
  if (schema instanceof z.ZodNumber) {
    const { minValue: minimum, maxValue: maximum } = schema;
    const digits = { type: 'string', pattern: '^\\d+$' };
    return { kind: `${minimum} to ${maximum}`, spellings: [{ type: 'integer', minimum, maximum }, digits, variable] };
  }
  if (schema.def.type === 'string') return textSetting(schema);
  throw new Error(`The config has a ${schema.def.type}, which this script cannot describe yet.`);
}

/** Zod's own JSON Schema describes values after their shorthands are expanded, so it would refuse most real files. */
export function settingOf(schema: z.ZodType): Setting {
  const setting = bareSetting(schema);
  return { ...setting, kind: schema.meta()?.kind ?? setting.kind, meaning: schema.description ?? setting.meaning };
}
