import { groupBy } from '../runtime/collections.ts';
import { lockChannel } from '../store/channels.ts';
import {
  forgetCopies,
  lockTask,
  markCopied,
  type RevisedFinding,
  readTask,
  saveTask,
  TASKS,
  uncopiedFindings,
} from '../store/warehouse.ts';
import { changesFor, layoutOf } from '../warehouse/layout.ts';
import { stageFor } from '../warehouse/stage.ts';
import { query, type Row } from '../warehouse/warehouse.ts';
import type { Round } from './round.ts';

const FINDINGS_TABLE = layoutOf('POSTRIDER_FINDINGS', [
  ...['SOURCE', 'OBJECT_NAME', 'KEY_NAME', 'KEY_TYPE', 'KEY_VALUE'].map((name) => ({ name, type: 'text' as const })),
  { name: 'ROW_COUNT', type: 'integer' },
  { name: 'FOUND_AT', type: 'datetime' },
  { name: 'RESOLVED_AT', type: 'datetime' },
]);

const PAGE = 2000;
const PAGES_A_MERGE = 25;

const moment = (time: number | null): string | null =>
  time === null ? null : new Date(time).toISOString().slice(0, -1);

function rowOf({ id, revision, source, object, key, keyType, value, rows, foundAt, resolvedAt }: RevisedFinding): Row {
  return [id, String(revision), source, object, key, keyType, value, String(rows), moment(foundAt), moment(resolvedAt)];
}

async function noteCopies(round: Round, page: readonly RevisedFinding[]): Promise<void> {
  for (const findings of groupBy(page, ({ source, object }) => `${source} ${object}`).values()) {
    const { source, object } = findings[0] as RevisedFinding;
    await round.write(async (tx) => {
      // Without the lock under which they are written, this could deadlock with their writer.
      await (source === 'stream' ? lockChannel(tx, object) : lockTask(tx, TASKS.auditOf(object)));
      for (const [revision, same] of groupBy(findings, (finding) => finding.revision)) {
        markCopied(
          tx,
          same.map(({ id }) => id),
          revision,
        );
      }
    });
  }
}

/** Copies the findings that are new or have changed, the stream's and the audit's, to the warehouse's audit table. */
export async function copyFindings(round: Round): Promise<void> {
  const { db } = round.hub;
  const [{ body: place, error }, waiting] = await db.read((reader) =>
    Promise.all([readTask<string>(reader, TASKS.findings), uncopiedFindings(reader, '', 1)]),
  );
  if (place === round.place && waiting.length === 0 && !error && !round.thorough) return;

  const session = await round.session();
  const changes = await changesFor(session, FINDINGS_TABLE);
  for (let more = changes.length > 0 || place !== round.place; more; round.loop.progress()) {
    await round.write(async (tx) => {
      more = await forgetCopies(tx);
      if (!more) saveTask(tx, TASKS.findings, { body: round.place });
    });
  }
  for (const change of changes) await session.writing(() => query(session, change));

  const stage = stageFor(session, FINDINGS_TABLE);
  const staged: RevisedFinding[][] = [];
  for (let after: string | undefined = ''; after !== undefined; round.loop.progress()) {
    const from: string = after;
    const page = await db.read((reader) => uncopiedFindings(reader, from, PAGE));
    after = page[PAGE - 1]?.id;
    await stage.add(page.map(rowOf));
    if (staged.push(page) < PAGES_A_MERGE && after !== undefined) continue;
    await stage.mergeInto(FINDINGS_TABLE);
    for (const page of staged.splice(0)) await noteCopies(round, page);
  }
}
