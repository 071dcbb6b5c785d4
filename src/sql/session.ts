import type { Insert, Transaction } from './database.ts';
import { type Param, raw, type Sql } from './sql.ts';

export type Step = { readonly statement: Sql } | { readonly into: Insert; readonly values: readonly Param[] };

/**
 * Runs steps in order on one connection, behind those of earlier calls, and gives the rows of each. It rejects if any
 * step fails, and from then on nothing of the transaction takes effect.
 */
export type Execute = (steps: readonly Step[]) => Promise<unknown[][]>;

const COMMIT = raw('COMMIT');

/** The part of a transaction that both drivers share: it gathers steps so that they take few round trips. */
class Session implements Transaction {
  private steps: Step[] = [];
  private nextTrip?: Promise<unknown[][]>;
  private lastTrip: Promise<unknown> = Promise.resolve();
  private readonly flushes: Promise<unknown>[] = [];
  private readonly callbacks: (() => void)[] = [];
  private ended = false;

  constructor(private readonly execute: Execute) {}

  run(statement: Sql): void {
    this.steps.push({ statement });
  }

  insertMany(into: Insert, values: readonly Param[]): void {
    if (values.length > 0) this.steps.push({ into, values });
  }

  flush(): void {
    if (this.ended || this.nextTrip || this.steps.length === 0) return;
    const trip = this.execute(this.steps.splice(0));
    // The next query, or the commit, reports its failure.
    trip.catch(() => {});
    this.flushes.push(trip);
  }

  async query<Row>(statement: Sql): Promise<Row[]> {
    const index = this.steps.push({ statement }) - 1;
    this.nextTrip ??= this.lastTrip.then(async () => {
      if (this.ended) throw new Error('The transaction has ended');
      this.nextTrip = undefined;
      const trip = this.execute(this.steps.splice(0));
      await Promise.all([...this.flushes.splice(0), trip]);
      return trip;
    });
    this.lastTrip = this.nextTrip;
    return (await this.nextTrip)[index] as Row[];
  }

  afterCommit(callback: () => void): void {
    this.callbacks.push(callback);
  }

  async commit(): Promise<void> {
    await this.query(COMMIT);
    for (const callback of this.callbacks) callback();
  }

  end(): void {
    this.ended = true;
  }
}

/** The driver rolls back if this rejects. */
export async function runSession<T>(
  execute: Execute,
  begin: string,
  work: (tx: Transaction) => Promise<T>,
): Promise<T> {
  const session = new Session(execute);
  try {
    session.run(raw(begin));
    const result = await work(session);
    await session.commit();
    return result;
  } finally {
    session.end();
  }
}
