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
import { duration, flag, httpUrl, label, list, named, nonEmptyList, nothing, section, text } from '../settings.ts';
import { channelsOfKind, keyComparisonShape } from './channels.ts';

const key = z
  .preprocess(
    (value) => (typeof value === 'string' || Array.isArray(value) ? { fields: value } : value),
    section({
      fields: nonEmptyList(text).describe('The columns whose values together must be unique.'),
      primary: flag.default(false).describe("Marks the table's primary key."),
      ...keyComparisonShape,
    }),
  )
  .meta({ shorthand: list(text) });

const table = z
  .preprocess(
    (value) => (value === '' ? {} : value),
    section({
      keys: named(label, key).describe(
        'Its keys, by name; a list of columns will do. By default, those that the table declares.',
      ),
      deleted: text.optional().describe('The column that marks a row as deleted.'),
    }),
  )
  .meta({ shorthand: nothing });

const common = {
  timeout: duration(DAY).prefault('1h').describe('How long one statement may take.'),
  mirror: section({
    objects: list(text).default([]).describe('The objects to copy. Their keys are audited too.'),
    every: duration(7 * DAY)
      .prefault('15m')
      .describe('How often changes are merged.'),
  })
    .prefault({})
    .describe('Copies records into tables.'),
  audit: section({
    schedule: text.default('0 4 * * *').describe('When, as a cron pattern, or off.'),
    timezone: text.default('UTC').describe("The schedule's time zone."),
    tables: named(
      z.string().regex(TABLE_NAME, 'A table is written TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE.'),
      table,
    ).describe('Other tables to audit, as TABLE, SCHEMA.TABLE or DATABASE.SCHEMA.TABLE.'),
  })
    .prefault({ tables: {} })
    .describe('Looks for duplicate keys.'),
};

const snowflakeSchema = section({
  type: z.literal('snowflake'),
  account: text.describe("The account's identifier, such as myorg-myaccount."),
  username: text.describe("The user's name."),
  privateKeyPath: text.optional().describe("The PEM file of the user's private key."),
  privateKey: text.optional().describe('That key as PEM text, in place of the file.'),
  privateKeyPass: text.optional().describe("The key's passphrase."),
  token: text.optional().describe('An access token, in place of a key.'),
  database: text.describe('The database of the mirror.'),
  schema: text.describe('Its schema, which must exist.'),
  warehouse: text.optional().describe("The virtual warehouse. By default, the user's."),
  role: text.optional().describe("The role. By default, the user's."),
  accessUrl: httpUrl.optional().describe("The account's address, if it is not the usual one."),
  ...common,
});

export const warehouseSchema = z.discriminatedUnion(
  'type',
  [
    section({
      type: z.literal('duckdb'),
      path: text.optional().describe("The database's file. By default, warehouse.duckdb in dataDir."),
      ...common,
    }),
    snowflakeSchema,
  ],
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
  { channels, dataDir }: { channels: Names<Channel>; dataDir: string },
  at: Resolver,
): WarehouseSettings {
  const objects = at.at('mirror', 'objects').findAll(channelsOfKind(channels, 'object'), raw.mirror.objects, 'object');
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
