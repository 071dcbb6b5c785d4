import { messageOf, Problem } from '../model/problem.ts';
import type { Services } from '../services/services.ts';
import type { Transaction } from '../sql/database.ts';
import { type Duplicate, identityOf, openCounts, reportDuplicates, resolveUnseen } from '../store/findings.ts';
import { askFor, lockTask, saveTask, TASKS } from '../store/warehouse.ts';
import { KeyQuery } from '../warehouse/key-query.ts';
import type { Session } from '../warehouse/warehouse.ts';
import { describeTarget, type Target } from './targets.ts';

export interface KeyCounts {
  object: string;
  key: string;
  keyType: Duplicate['keyType'];
  duplicatedValues: number;
  /** The rows that have one of those values. */
  rowsInvolved: number;
  nullKeyRows: number;
}

export interface TableAudit {
  readonly keys: KeyCounts[];
  readonly error: string | null;
  /** The warehouse failed, where another try may not. */
  readonly unavailable: boolean;
}

type Counted = Duplicate & { rows: number };

/** The mirror has the stream's own duplicates too. They get no second finding, unless the counts differ. */
async function unknownToStream(tx: Transaction, duplicates: readonly Counted[]): Promise<Counted[]> {
  const identities = duplicates.map((duplicate) => identityOf({ ...duplicate, source: 'stream' }));
  const known = await openCounts(tx, identities);
  return duplicates.filter(
    ({ rows, keyType }, index) => keyType === 'primary' || known.get(identities[index] as string) !== rows,
  );
}

/** Counts each key's duplicates in the warehouse, opens their findings, and resolves those that are gone. */
export async function auditTable({ db, clock }: Services, session: Session, target: Target): Promise<TableAudit> {
  const object = target.name;
  const task = TASKS.auditOf(object);
  const run = await db.transaction((tx) => askFor(tx, task));
  /** Audits may overlap, on one node or several. Once a later one has ended, this one's news is old. */
  const write = (work: (tx: Transaction) => unknown): Promise<unknown> =>
    db.transaction(async (tx) => (await lockTask(tx, task)).answered < run && work(tx));

  async function auditKey(query: KeyQuery): Promise<KeyCounts> {
    const about = { object, key: query.key.name, keyType: query.key.primary ? 'primary' : 'unique' } as const;
    const counts = { ...about, duplicatedValues: 0, rowsInvolved: 0, nullKeyRows: 0 };
    for await (const page of session.pages(query.duplicates)) {
      const values = new Map<string, Counted>();
      for (const row of page) {
        const value = query.valueOf(row);
        const rows = Number(row.at(-1));
        counts[value === undefined ? 'nullKeyRows' : 'rowsInvolved'] += rows;
        if (value === undefined) continue;
        // Values that differ in the warehouse may read the same, as 1 and "1" do in a VARIANT.
        values.set(value, { source: 'audit', ...about, value, rows: rows + (values.get(value)?.rows ?? 0) });
      }
      const found = [...values.values()];
      counts.duplicatedValues += found.length;
      if (found.length === 0) continue;
      await write(async (tx) =>
        reportDuplicates(tx, target.mirrored ? await unknownToStream(tx, found) : found, clock.now(), run),
      );
    }
    return counts;
  }

  const keys: KeyCounts[] = [];
  const problems: Problem[] = [];
  const note = (error: unknown): undefined => {
    if (!(error instanceof Problem)) throw error;
    problems.push(error);
  };
  const [table, definitions = []] = (await describeTarget(session, target).catch(note)) ?? [];
  for (const key of definitions) {
    try {
      if (table) keys.push(await auditKey(new KeyQuery(session.dialect, table, key, target.deleted)));
    } catch (error) {
      note(error);
    }
  }

  const error = problems[0] ? `The audit of ${object} failed. ${messageOf(problems[0])}` : null;
  await write((tx) => {
    // What could not be counted stays open. After a whole audit, the findings of keys that have been removed close too.
    const filters = error ? keys.map(({ key }) => ({ object, key })) : [{ object }];
    for (const filter of filters) resolveUnseen(tx, filter, run, clock.now());
    saveTask(tx, task, { answered: run, ranAt: clock.now(), error, body: keys });
  });
  return { keys, error, unavailable: problems.some(({ code }) => code === 'unavailable') };
}
