import { hash52 } from '../model/hash.ts';
import type { RecordState, StoredRecord } from '../model/record.ts';
import type { Transaction } from '../sql/database.ts';
import type { DeferredIndex, DeferredIndexes } from '../store/deferred-index.ts';
import { type Duplicate, identityOf, reportDuplicates, resolveFindings } from '../store/findings.ts';
import { addWaiters, firstWaiters, ownersOf, removeWaiters, replaceOwners, takeOwners } from '../store/key-holders.ts';
import { loadRecords } from '../store/records.ts';
import { duplicateOf, type IndexedKey, keyValue } from './key-value.ts';

/** Who has one value. With no `record` but some `waiting`, its owner has just gone and an heir is due. */
interface Holders {
  readonly hash: number;
  record: string;
  waiting: number;
  /** The most records that had the value at once, as far as this ledger saw. */
  peak: number;
}

const NOBODY = '';
const unowned = (value: string): Holders => ({ hash: hash52(value), record: NOBODY, waiting: 0, peak: 0 });

/** The values of one key that a transaction touches: read in bulk, changed in memory, written in bulk. */
export class KeyLedger {
  private readonly values = new Map<string, Holders>();
  private readonly index: DeferredIndex;
  private storedHashes: number[] = [];
  private readonly joined = new Map<string, { value: string; since: number }>();
  private readonly left = new Set<string>();

  constructor(
    private readonly channel: { readonly id: number; readonly name: string },
    readonly key: IndexedKey,
    indexes: DeferredIndexes,
  ) {
    this.index = indexes.of(ownersOf(key.id));
  }

  /** Names a change that `move` will be given, before `load`. */
  expect(before: RecordState | undefined, after: RecordState): void {
    const from = keyValue(this.key, before);
    const to = keyValue(this.key, after);
    if (from === to) return;
    if (from !== undefined) this.values.set(from, unowned(from));
    if (to !== undefined) this.values.set(to, unowned(to));
  }

  /** Reads the expected values' owners. The transaction must not have written records yet. */
  async load(tx: Transaction): Promise<void> {
    const hashes = [...this.values.values()].map(({ hash }) => hash);
    const owners = await takeOwners(tx, this.index, hashes);
    const records = await loadRecords(
      tx,
      this.channel.id,
      owners.map((owner) => owner.record),
    );
    this.storedHashes = owners.map((owner) => owner.hash);
    for (const { hash, record, waiting } of owners) {
      this.values.set(keyValue(this.key, records.get(record)) as string, { hash, record, waiting, peak: waiting + 1 });
    }
  }

  /** Notes a change to a record, and keeps its `duplicateOn` true. */
  move(id: string, record: StoredRecord, before: RecordState | undefined, after: RecordState, replayId: number): void {
    const from = keyValue(this.key, before);
    const to = keyValue(this.key, after);
    if (from === to) return;

    const old = from === undefined ? undefined : this.values.get(from);
    if (old?.record === id) old.record = NOBODY;
    else if (old) {
      old.waiting--;
      if (!this.joined.delete(id)) this.left.add(id);
      this.acquit(record);
    }

    const holders = to === undefined ? undefined : this.values.get(to);
    if (!holders) return;
    if (holders.record === NOBODY && holders.waiting === 0) holders.record = id;
    else {
      holders.waiting++;
      holders.peak = Math.max(holders.peak, holders.waiting + (holders.record === NOBODY ? 0 : 1));
      this.joined.set(id, { value: to as string, since: replayId });
      if (this.key.onDuplicate !== 'allow') record.duplicateOn = [...(record.duplicateOn ?? []), this.key.id];
    }
  }

  acquit(record: StoredRecord): void {
    const others = record.duplicateOn?.filter((id) => id !== this.key.id);
    record.duplicateOn = others?.length ? others : undefined;
  }

  /** Writes the index and the findings. Gives the records that inherited a value, for the caller to `acquit`. */
  async save(tx: Transaction, now: number): Promise<string[]> {
    const contested: (Duplicate & { holders: Holders })[] = [];
    this.values.forEach((holders, value) => {
      if (holders.peak > 1) contested.push({ ...duplicateOf(this.channel.name, this.key, value), holders });
    });
    removeWaiters(tx, this.key.id, [...this.left]);
    const waiters = [...this.joined].map(([record, { value, since }]) => {
      return { record, since, finding: identityOf(duplicateOf(this.channel.name, this.key, value)) };
    });
    addWaiters(tx, this.key.id, waiters);

    const vacant = contested.filter(({ holders }) => holders.record === NOBODY && holders.waiting > 0);
    const heirs = await firstWaiters(tx, vacant.map(identityOf));
    for (const duplicate of vacant) {
      duplicate.holders.record = heirs.get(identityOf(duplicate)) as string;
      duplicate.holders.waiting--;
    }
    removeWaiters(tx, this.key.id, [...heirs.values()]);
    const owned = [...this.values.values()].filter(({ record }) => record !== NOBODY);
    replaceOwners(tx, this.index, this.storedHashes, owned);

    if (this.key.onDuplicate === 'allow') return [];

    // A duplicate that came and went within the transaction is reported too, already resolved.
    const rows = ({ waiting, peak }: Holders): number => (waiting > 0 ? waiting + 1 : peak);
    reportDuplicates(
      tx,
      contested.map((duplicate) => ({ ...duplicate, rows: rows(duplicate.holders) })),
      now,
    );
    resolveFindings(tx, contested.filter(({ holders }) => holders.waiting === 0).map(identityOf), now);
    return [...heirs.values()];
  }
}
