import type { Feed } from '../../config/sections/sources/salesforce.ts';
import type { Channel } from '../../model/channel.ts';
import { HOUR, MINUTE, SECOND } from '../../model/duration.ts';
import type { Org } from '../../org/org.ts';
import { OrgError } from '../../org/org-error.ts';
import { runsOf, unique } from '../../runtime/collections.ts';
import type { FieldMap } from '../field-map.ts';
import { Unreadable } from '../source-event.ts';
import { type Description, describe, streamedFields } from './describe.ts';

export type Row = Readonly<Record<string, unknown>> & { readonly Id: string };

export interface Rows {
  readonly rows: readonly Row[];
  /** By the org's clock, no change made after this shows in them. */
  readonly readUntil: number;
}

const PAGE = 2000;
/** Salesforce takes a URL of 16 KB, and the names of the fields need their share. */
const IDS_A_QUERY = { count: 200, bytes: 6000 };
/** The `Date` header is cut to the second, and an org has many clocks. */
const CLOCK_SLACK = 3 * SECOND;
/** A row's stamp is set before its transaction commits, and a transaction may last ten minutes. */
const STAMP_SLACK = 15 * MINUTE;
const BOOKKEEPING = ['IsDeleted', 'SystemModstamp', 'CreatedDate'];

const quoted = (text: string): string =>
  `'${text.replace(/['\\]/g, '\\$&').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}'`;

/** Whether the org would answer the same however often it was asked. */
export function isLasting(error: unknown): error is Error {
  return (
    error instanceof Unreadable ||
    (error instanceof OrgError && error.kind === 'refused' && [400, 404].includes(Number(error.status)))
  );
}

/** Whether a row's stamp could stem from a change that was committed at `since` or later. */
export function isStampedSince(stamp: unknown, since: number | undefined): boolean {
  return since !== undefined && Date.parse(String(stamp)) >= since - STAMP_SLACK;
}

/** One object or event type of the org: which fields it has, and its rows. */
export class Entity {
  readonly name: string;
  readonly channel: Channel;
  /** Null for each field that the org supplies. It leaves empty ones out. */
  nulls: Readonly<Record<string, null>> = {};
  /** Null for each field that the config does not ask of the org. */
  readonly unasked: Readonly<Record<string, null>>;
  private description?: Description;
  private describedAt = 0;

  constructor(
    private readonly org: Org,
    { name, mapping }: Feed,
    readonly map: FieldMap,
  ) {
    this.name = name;
    this.channel = mapping.channel;
    const unasked = this.channel.fields.all.filter((field) => !mapping.fields.some((mapped) => mapped.field === field));
    this.unasked = Object.fromEntries(unasked.map((field) => [field.name, null]));
  }

  /** Learns which fields the org supplies. Its admins can take one away, so the answer is kept only for a while. */
  async describe(): Promise<void> {
    if (this.description && performance.now() - this.describedAt < HOUR) return;
    this.description = await describe(this.org, this.name);
    this.describedAt = performance.now();
    const names = streamedFields(this.description).map(({ name }) => name);
    this.map.expect(names);
    this.nulls = this.pick(Object.fromEntries(names.map((name) => [name, null]))) as Record<string, null>;
  }

  /** The values of the declared fields, under the hub's names. */
  pick(row: Readonly<Record<string, unknown>>): Record<string, unknown> {
    const fields: Record<string, unknown> = {};
    for (const name in row) for (const { field } of this.map.fedBy(name)) fields[field.name] = row[name];
    return fields;
  }

  /** All that the org supplies of a row. */
  valuesOf(row: Row): Record<string, unknown> {
    const values = this.pick(row);
    return Object.fromEntries(Object.keys(this.nulls).map((name) => [name, values[name] ?? null]));
  }

  /** Those of the records that the org shows, with the ones in its recycle bin. */
  async fetch(ids: readonly string[]): Promise<Rows> {
    const rows: Row[] = [];
    let readUntil = 0;
    for (const { items } of runsOf(ids.map(quoted), IDS_A_QUERY, (id) => encodeURIComponent(id).length + 3)) {
      const found = await this.query(`WHERE Id IN (${items.join(',')})`, true);
      rows.push(...found.rows);
      readUntil = found.readUntil;
    }
    return { rows, readUntil };
  }

  /** The next rows by ID, and none at the end. Each page is a query of its own, so that its values are fresh. */
  async page(after: string | undefined, since?: number, limit = PAGE): Promise<Rows> {
    await this.describe();
    const stamp = since !== undefined && this.has('SystemModstamp') && new Date(since - STAMP_SLACK).toISOString();
    const conditions = [after && `Id > ${quoted(after)}`, stamp && `SystemModstamp >= ${stamp.slice(0, 19)}Z`];
    const where = conditions.filter(Boolean).join(' AND ');
    return this.query(`${where && `WHERE ${where} `}ORDER BY Id LIMIT ${limit}`, false);
  }

  /** Whether the org itself keeps this field up. In a hub, one of that name is a publisher's data. */
  private has(field: string): boolean {
    const { undeletable, fields } = this.description ?? {};
    return undeletable !== undefined && fields?.some(({ name }) => name === field) === true;
  }

  private async query(clauses: string, whole: boolean, again = true): Promise<Rows> {
    await this.describe();
    const mapped = streamedFields(this.description as Description).filter(
      ({ name }) => this.map.fedBy(name).length > 0,
    );
    const columns = unique(['Id', ...mapped.map(({ name }) => name), ...BOOKKEEPING.filter((name) => this.has(name))]);
    const soql = `SELECT ${columns.join(',')} FROM ${this.name} ${clauses}`;
    const rows: Row[] = [];
    for (let path = `${this.has('IsDeleted') ? 'queryAll' : 'query'}?q=${encodeURIComponent(soql)}`; ; ) {
      const reply = await this.org.request('GET', path);
      const { records, nextRecordsUrl } = (reply.body ?? {}) as { records?: Row[]; nextRecordsUrl?: string };
      if (reply.status !== 200 || !Array.isArray(records)) {
        const error = this.org.refusal(reply);
        if (error.code !== 'INVALID_FIELD' || !again) throw error;
        // The field has gone since the last describe.
        this.describedAt = Number.NEGATIVE_INFINITY;
        return this.query(clauses, whole, false);
      }
      rows.push(...records);
      if (!nextRecordsUrl || (!whole && rows.length > 0)) {
        return { rows, readUntil: (Date.parse(String(reply.headers.date)) || Date.now()) + CLOCK_SLACK };
      }
      path = nextRecordsUrl;
    }
  }
}
