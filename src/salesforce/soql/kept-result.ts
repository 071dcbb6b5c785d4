import { randomUUID } from 'node:crypto';
import { MINUTE } from '../../model/duration.ts';
import { derivedSalesforceId } from '../../model/salesforce-id.ts';
import type { Transaction } from '../../sql/database.ts';
import {
  findResult,
  loadPage,
  removeSortedRuns,
  savePage,
  saveResult,
  trimResults,
} from '../../store/query-results.ts';
import { publisherOf } from '../caller.ts';
import type { Asker } from '../records/access.ts';
import { SalesforceError } from '../salesforce-error.ts';

const IDLE_LIMIT = 15 * MINUTE;
const MOST_OPEN = 100;
const IDS_A_PAGE = 2000;
const PAGES_A_WRITE = 10;
const LOCATOR = /^(01g\w{15})-(\d{1,12})$/;

/** What it takes to plan the query again, on any node and under the caller's rights of that time. */
export interface Source {
  readonly soql: string;
  readonly childList?: string;
}

export const invalidLocator = (): SalesforceError =>
  new SalesforceError(
    400,
    'INVALID_QUERY_LOCATOR',
    'invalid query locator. It may have expired, so run the query again.',
  );

/** The IDs that a query found, in order. They go to the store only once they are more than one answer holds. */
export class KeptResult {
  private unsaved: string[] = [];
  private savedPages = 0;
  private isStored = false;

  constructor(
    private readonly asker: Asker,
    readonly source: Source,
    public total = 0,
    private readonly id = derivedSalesforceId('01g', randomUUID()),
  ) {}

  /** The result that a locator of this caller's points into. */
  static async at(asker: Asker, locator: string): Promise<{ result: KeptResult; offset: number }> {
    const [, id, offset] = LOCATOR.exec(locator) ?? [];
    const row = id && (await asker.hub.db.read((reader) => findResult(reader, id)));
    if (!row || row.caller !== publisherOf(asker.caller) || row.expiresAt <= asker.hub.clock.now())
      throw invalidLocator();
    const { source, total } = JSON.parse(row.body);
    if (Number(offset) >= total) throw invalidLocator();
    const result = new KeptResult(asker, source, total, row.id);
    result.savedPages = Math.ceil(total / IDS_A_PAGE);
    result.isStored = true;
    return { result, offset: Number(offset) };
  }

  async add(ids: readonly string[]): Promise<void> {
    this.unsaved.push(...ids);
    this.total += ids.length;
    if (this.unsaved.length >= PAGES_A_WRITE * IDS_A_PAGE) await this.write((tx) => this.savePages(tx, IDS_A_PAGE));
  }

  async slice(offset: number, count: number): Promise<string[]> {
    const ids: string[] = [];
    for (let next = offset; next < Math.min(offset + count, this.total); next = offset + ids.length) {
      const page = Math.floor(next / IDS_A_PAGE);
      const held = page < this.savedPages ? await this.load<string>(0, page) : this.unsaved;
      const start = next - Math.min(page, this.savedPages) * IDS_A_PAGE;
      ids.push(...held.slice(start, start + count - ids.length));
    }
    return ids;
  }

  /** Keeps the whole result for a while from now, and names a place in it. */
  async locatorAt(offset: number): Promise<string> {
    await this.write((tx) => {
      this.savePages(tx, 1);
      removeSortedRuns(tx, this.id);
    });
    return `${this.id}-${offset}`;
  }

  /** Sets a sorted piece of the result aside. Runs count from 1. */
  saveRun(run: number, pages: readonly (readonly unknown[])[]): Promise<void> {
    return this.write((tx) => {
      for (const [page, items] of pages.entries()) savePage(tx, { result: this.id, run, page }, items);
    });
  }

  async load<Item>(run: number, page: number): Promise<Item[]> {
    const items = await this.asker.hub.db.read((reader) => loadPage<Item>(reader, { result: this.id, run, page }));
    if (!items) throw invalidLocator();
    return items;
  }

  private savePages(tx: Transaction, shortest: number): void {
    while (this.unsaved.length >= shortest) {
      savePage(tx, { result: this.id, run: 0, page: this.savedPages++ }, this.unsaved.splice(0, IDS_A_PAGE));
    }
  }

  /** Pages are never written without the result's own row, by which they expire. */
  private write(work: (tx: Transaction) => void): Promise<void> {
    const { id, source, total, asker } = this;
    const caller = publisherOf(asker.caller);
    const now = asker.hub.clock.now();
    return asker.hub.db.transaction(async (tx) => {
      if (!this.isStored) await trimResults(tx, caller, MOST_OPEN - 1, now);
      this.isStored = true;
      saveResult(tx, { id, caller, expiresAt: now + IDLE_LIMIT, body: JSON.stringify({ source, total }) });
      work(tx);
    });
  }
}
