import { createPrivateKey } from 'node:crypto';
import { join } from 'node:path';
import { Cron } from 'croner';
import { z } from 'zod';
import type { Channel, UniqueKey } from '../../model/channel.ts';
import { DAY, type Milliseconds } from '../../model/duration.ts';
import { Names } from '../../model/names.ts';
import { messageOf } from '../../model/problem.ts';
import { TABLE_NAME, tableNameParts } from '../../model/table-name.ts';
import type { Resolver } from '../resolver.ts';
import { duration, flag, httpUrl, label, list, named, nonEmptyList, section, text } from '../settings.ts';

const key = z.preprocess(
  (value) => (typeof value === 'string' || Array.isArray(value) ? { fields: value } : value),
  section({
    fields: nonEmptyList(text),
    primary: flag.default(false),
    ignoreCase: flag.default(false),
    trim: flag.default(false),
  }),
);

const table = z.preprocess(
  (value) => (value === '' ? {} : value),
  section({ keys: named(label, key), deleted: text.optional() }),
);

const common = {
  timeout: duration(DAY).prefault('1h'),
  mirror: section({ objects: list(text).default([]), every: duration(7 * DAY).prefault('15m') }).prefault({}),
  audit: section({
    schedule: text.default('0 4 * * *'),
    timezone: text.default('UTC'),
    tables: named(
      z.string().regex(TABLE_NAME, 'A table is written TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE.'),
      table,
    ),
  }).prefault({ tables: {} }),
};

const snowflakeSchema = section({
  type: z.literal('snowflake'),
  account: text,
  username: text,
  privateKeyPath: text.optional(),
  privateKey: text.optional(),
  privateKeyPass: text.optional(),
  token: text.optional(),
  database: text,
  schema: text,
  warehouse: text.optional(),
  role: text.optional(),
  accessUrl: httpUrl.optional(),
  ...common,
});

export const warehouseSchema = z.discriminatedUnion(
  'type',
  [section({ type: z.literal('duckdb'), path: text.optional(), ...common }), snowflakeSchema],
  'Must be duckdb or snowflake.',
);

export interface TableKey extends Omit<UniqueKey, 'onDuplicate'> {
  readonly primary: boolean;
}

/** A table that the hub audits and does not write. With no `keys`, those declared in the warehouse count. */
export interface AuditedTable {
  readonly name: string;
  readonly keys: readonly TableKey[];
  /** The column that marks a row as deleted. */
  readonly deleted?: string;
}

export interface DuckDbSettings {
  readonly type: 'duckdb';
  readonly path: string;
}

/** It has a `token`, or a `privateKey` as PEM text that is not encrypted. */
export type SnowflakeSettings = Omit<
  z.output<typeof snowflakeSchema>,
  keyof typeof common | 'privateKeyPath' | 'privateKeyPass'
>;

export type WarehouseSettings = (DuckDbSettings | SnowflakeSettings) & {
  /** For one statement. */
  readonly timeout: Milliseconds;
  readonly mirror: { readonly objects: readonly Channel[]; readonly every: Milliseconds };
  /** `schedule` is absent when it is off. */
  readonly audit: { readonly schedule?: Cron; readonly tables: readonly AuditedTable[] };
};

function resolveSchedule(pattern: string, timezone: string, at: Resolver): Cron | undefined {
  if (pattern === 'off') return undefined;
  try {
    const schedule = new Cron(pattern, { timezone });
    return schedule.nextRun() ? schedule : at.mistake('This time never comes.');
  } catch (error) {
    return at.mistake(`Must be off, or a cron pattern such as "0 4 * * *" in a known timezone. ${messageOf(error)}`);
  }
}

function resolveSnowflake(raw: z.output<typeof snowflakeSchema>, at: Resolver): SnowflakeSettings {
  const { privateKeyPath, privateKeyPass, privateKey, ...settings } = raw;
  if ([privateKeyPath, privateKey, raw.token].filter(Boolean).length !== 1) {
    at.mistake('Give one of privateKeyPath, privateKey and token, to sign in with.');
  }
  const here = at.at(privateKey ? 'privateKey' : 'privateKeyPath');
  const pem = privateKey ?? here.readFile(privateKeyPath);
  if (pem === undefined) return settings;
  try {
    const key = createPrivateKey({ key: pem, passphrase: privateKeyPass ?? '' });
    return { ...settings, privateKey: String(key.export({ type: 'pkcs8', format: 'pem' })) };
  } catch {
    here.mistake('Is not a private key in PEM form, or privateKeyPass is not its passphrase.');
    return settings;
  }
}

export function resolveWarehouse(
  raw: z.output<typeof warehouseSchema>,
  { channels, dataDir }: { channels: Names<Channel>; dataDir: string; database?: string },
  at: Resolver,
): WarehouseSettings {
  const allObjects = new Names(channels.all.filter(({ kind }) => kind === 'object'));
  const objects = at.at('mirror', 'objects').findAll(allObjects, raw.mirror.objects, 'object');
  const mirrored = new Names(objects);
  const tables = at.at('audit', 'tables').each(raw.audit.tables, (name, { keys, deleted }, here) => {
    const [first = '', second] = tableNameParts(name);
    if (second === undefined && mirrored.get(first)) {
      return here.mistake(`${name} is mirrored, so its keys are audited already. Declare them under objects.`);
    }
    return { name, deleted, keys: Object.entries(keys).map(([name, key]) => ({ name, ...key })) };
  });
  const schedule = resolveSchedule(raw.audit.schedule, raw.audit.timezone, at.at('audit', 'schedule'));
  const place: DuckDbSettings | SnowflakeSettings =
    raw.type === 'duckdb'
      ? { type: 'duckdb', path: at.fullPath(raw.path ?? join(dataDir, 'warehouse.duckdb')) }
      : resolveSnowflake(raw, at);
  return { ...place, timeout: raw.timeout, mirror: { objects, every: raw.mirror.every }, audit: { schedule, tables } };
}
