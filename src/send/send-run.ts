import type { MessageParts } from '../messages/parts.ts';
import { weightOf } from '../model/event.ts';
import { hash52 } from '../model/hash.ts';
import { messageOf } from '../model/problem.ts';
import type { StoredRecord } from '../model/record.ts';
import type { Send } from '../model/send.ts';
import { printable } from '../model/values.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Transaction } from '../sql/database.ts';
import { checkFence, type Fence } from '../store/owners.ts';
import { recordsAfter, saveRecords } from '../store/records.ts';
import { hasEnded, lockSend, saveSend } from '../store/sends.ts';
import { readTable, type TableRow, type WarehouseAccess } from '../warehouse/read-table.ts';
import { Audience, type Verdict } from './audience.ts';
import { TableRows } from './table-rows.ts';
import { type Locked, Target } from './target.ts';

/** Small enough that the channel's events go on between steps, and that a step's records are soon collected. */
const STEP = { count: 2000, bytes: 1024 * 1024 };
const EXAMPLES_OF_A_KIND = 10;

/** Ends a send for good. Any other error is the hub's own, after which the send goes on from its last step. */
export class SendFailure extends Error {}

interface Step {
  readonly verdicts: readonly Verdict[];
  readonly position: string;
}

function checksumOf(rows: readonly TableRow[], start: number): number {
  return rows.reduce((sum, { id, fields }) => (sum + hash52(id ?? JSON.stringify(fields))) % 2 ** 52, start);
}

/** Carries one send on from where it stands. Each step's messages and its progress are one transaction. */
export class SendRun {
  readonly target: Target;
  private readonly audience: Audience;

  constructor(
    private readonly parts: MessageParts & WarehouseAccess,
    private send: Send,
    private readonly fence: Fence,
    private readonly loop: Loop,
  ) {
    try {
      this.target = new Target(parts, send.destination);
      this.audience = new Audience(this.target, send.where, send.createdAt);
    } catch (error) {
      throw new SendFailure(messageOf(error));
    }
  }

  /** Returns early if the send is cancelled or the loop is stopped. */
  run(): Promise<void> {
    return this.send.table === null ? this.fromRecords() : this.fromTable(this.send.table);
  }

  private get active(): boolean {
    return this.loop.running && !hasEnded(this.send);
  }

  private async fromRecords(): Promise<void> {
    for (let limit = 10, more = true; more && this.active; ) {
      await this.step(async (tx, { channel, keys }) => {
        const records = [...(await recordsAfter(tx, channel.id, this.send.position, limit))];
        const bytes = records.reduce((sum, [, record]) => sum + weightOf(record.fields), 1);
        more = records.length === limit;
        limit = Math.min(STEP.count, Math.ceil((limit * STEP.bytes) / bytes));
        const verdicts = records.map(([id, stored]): Verdict => {
          const verdict = this.audience.judge(id, stored, keys);
          return verdict === true ? { id, values: stored, stored } : verdict || undefined;
        });
        return { verdicts, position: records.at(-1)?.[0] ?? this.send.position };
      });
    }
  }

  /** After a restart it reads again what it had examined, to learn which keys have gone, and sends none of that. */
  private async fromTable(table: string): Promise<void> {
    const rows = new TableRows(this.target.destination.channel, this.audience);
    const changed = new SendFailure(`The send was interrupted, and ${table} has changed since, so it cannot go on.`);
    let toReplay = this.send.examined;
    let checksum = 0;
    for await (const page of this.pagesOf(table)) {
      const replayed = page.splice(0, toReplay);
      if (replayed.length > 0) {
        toReplay -= replayed.length;
        checksum = checksumOf(replayed, checksum);
        if (toReplay === 0 && String(checksum) !== this.send.position) throw changed;
        await this.step(async (tx, locked) => {
          await rows.judge(tx, locked, replayed);
          return { verdicts: [], position: this.send.position };
        });
      }
      if (page.length > 0) {
        checksum = checksumOf(page, checksum);
        await this.step(async (tx, locked) => ({
          verdicts: await rows.judge(tx, locked, page),
          position: String(checksum),
        }));
      }
      if (!this.active) return;
    }
    if (toReplay > 0) throw changed;
  }

  private async *pagesOf(table: string): AsyncGenerator<TableRow[]> {
    try {
      yield* readTable(this.parts, table, this.target.destination.channel, this.loop);
    } catch (error) {
      throw new SendFailure(messageOf(error));
    }
  }

  private async step(decide: (tx: Transaction, locked: Locked) => Promise<Step>): Promise<void> {
    this.send = await this.parts.db.transaction(async (tx) => {
      const [, send] = await Promise.all([checkFence(tx, this.fence), lockSend(tx, this.send.id)]);
      if (!send || hasEnded(send)) return send ?? { ...this.send, state: 'cancelled' };
      const locked = await this.target.lock(tx);
      const keys = locked.keys.filter((key) => key.onDuplicate !== 'allow');
      const { verdicts, position } = await decide(tx, { ...locked, keys });
      const next: Send = { ...send, state: 'running', position, examined: send.examined + verdicts.length };
      this.carryOut(tx, locked, verdicts, next);
      saveSend(tx, next);
      return next;
    });
    this.loop.progress();
  }

  private carryOut(tx: Transaction, { channel, writer }: Locked, verdicts: readonly Verdict[], send: Send): void {
    const linked: [string, StoredRecord][] = [];
    for (const verdict of verdicts) {
      if (!verdict) continue;
      if ('as' in verdict) {
        if (++send[verdict.as] <= EXAMPLES_OF_A_KIND)
          send.excluded.push({ ...verdict, reason: printable(verdict.reason) });
        continue;
      }
      send.queued++;
      if (verdict.refreshed) send.refreshed++;
      if (send.dryRun) continue;
      writer.add(this.target.draft(verdict.id, verdict.values), verdict.stored);
      if (verdict.stored) linked.push([verdict.id, verdict.stored]);
    }
    writer.flush();
    saveRecords(tx, channel.id, linked);
  }
}
