import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { DeliveryPolicy } from '../config/destination.ts';
import { SECOND } from '../model/duration.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Meter } from '../runtime/meter.ts';
import type { Database, Transaction } from '../sql/database.ts';
import { dueMessages, hasTrouble, nextDue } from '../store/lanes.ts';
import { pagedMessages } from '../store/message-pages.ts';
import { endOutage } from '../store/outages.ts';
import { countDeaths, lockOutbox, type Outbox, outboxTopic, updateOutbox } from '../store/outboxes.ts';
import { checkFence, checkLease, type Fence } from '../store/owners.ts';
import { hasEnded, type Parked, parkedStates } from '../store/parked.ts';
import { decodeSeqs, encodeSeqs } from '../store/seq-ranges.ts';
import { admit, readRun } from './admit.ts';
import { Courier } from './courier.ts';
import { DeliveryLog } from './delivery-log.ts';
import { Health } from './health.ts';
import { FailedProbe } from './outage.ts';
import type { Postbox } from './outbox-writer.ts';
import { Settlement } from './settle.ts';
import type { Transport } from './transport.ts';
import { WINDOW_LIMIT, Window } from './window.ts';

export interface DispatcherParts {
  readonly db: Database;
  readonly clock: Clock;
  readonly random: () => number;
  readonly postbox: Postbox;
  readonly logger: Logger;
  readonly meter: Meter;
}

/** Signals wake the dispatcher. This catches one that was lost. */
const POLL = 15 * SECOND;
/** How long the courier may go on without a step, which would tell it of a pause or a discard. */
const STEP_TRUST = 3 * SECOND;
/** No request starts this close to the time at which another node could take the destination. */
const LEASE_MARGIN = 5 * SECOND;
/**
 * While the courier has this many rounds of requests in hand, it needs no step to go on, so results gather for a moment.
 * A transaction for every few requests is the largest cost of a destination that takes one message at a time.
 */
const AMPLE_ROUNDS = 50;
const GATHER = SECOND / 50;
/** How long a stop waits for the requests in flight. Those that it cuts off are sent again after the restart. */
const STOP_GRACE = 5 * SECOND;

/**
 * Delivers one outbox for as long as this node owns it. The courier sends; each step here is one transaction that
 * records what the courier did, and reads what it should do next.
 */
export class Dispatcher {
  private readonly window: Window;
  private readonly health: Health;
  private readonly courier: Courier;
  private readonly log: DeliveryLog;
  private caughtUpAt = Number.NEGATIVE_INFINITY;
  private leasedUntil = Number.NEGATIVE_INFINITY;
  private failedProbe?: FailedProbe;
  /** Whether `parked` has rows that bear on the present step. */
  private troubled = false;
  private steppedAt = 0;
  private nextDue?: number;

  private constructor(
    private readonly parts: DispatcherParts,
    private readonly policy: DeliveryPolicy,
    transport: Transport,
    private readonly fence: Fence,
    private readonly loop: Loop,
    /** As the last step found it. */
    private outbox: Outbox,
  ) {
    this.window = new Window(outbox.next, policy.batchSize * policy.concurrency);
    this.health = new Health(policy.retry, outbox.downSince);
    this.log = new DeliveryLog(parts.logger, outbox);
    const { window, health } = this;
    this.courier = new Courier({
      ...parts,
      policy,
      transport,
      window,
      health,
      tag: outbox.tag,
      maySend: () => loop.running && this.outbox.pausedAt === null && !this.failedProbe,
      isInformed: () => this.isInformed(),
      isOwner: this.isOwner,
      onNews: loop.wake,
    });
  }

  static async run(
    parts: DispatcherParts,
    policy: DeliveryPolicy,
    id: number,
    transport: Transport,
    fence: Fence,
    loop: Loop,
  ): Promise<void> {
    try {
      const dispatcher = await parts.db.transaction(async (tx) => {
        const [, outbox] = await Promise.all([checkFence(tx, fence), lockOutbox(tx, id)]);
        const fresh = new Dispatcher(parts, policy, transport, fence, loop, outbox);
        await admit(tx, outbox, fresh.window, await pagedMessages(tx, id, decodeSeqs(outbox.open)), true);
        return fresh;
      });
      await dispatcher.work();
    } finally {
      loop.stop();
      await transport.close();
    }
  }

  private async work(): Promise<void> {
    const { loop, courier, parts } = this;
    parts.db.signals.on(outboxTopic(this.outbox), loop.wake, loop.signal);
    while (loop.running) {
      await this.step();
      courier.pump();
      const wakeAt = this.wakeAt();
      const cancel = wakeAt === undefined ? undefined : parts.clock.after(wakeAt - parts.clock.now(), loop.wake);
      // A step renews the lease, which a request that is still connecting needs too.
      await loop.idle(courier.inFlight.size > 0 || !this.isOwner() ? SECOND : POLL);
      cancel?.();
      if (this.window.fresh.size > AMPLE_ROUNDS * this.policy.batchSize * this.policy.concurrency) await sleep(GATHER);
    }
    // It starts nothing now, but lets go of the splits that wait for a step.
    courier.pump();
    await Promise.race([Promise.all(courier.inFlight), sleep(STOP_GRACE, undefined, { ref: false })]);
    await this.step();
  }

  private readonly isOwner = (): boolean => performance.now() < this.leasedUntil;

  private isInformed(): boolean {
    if (performance.now() - this.caughtUpAt < STEP_TRUST) return this.isOwner();
    this.loop.wake();
    return false;
  }

  private wakeAt(): number | undefined {
    const { health } = this;
    if (this.outbox.pausedAt !== null) return undefined;
    if (this.courier.pacedUntil !== undefined) return this.courier.pacedUntil;
    return health.down && !health.mayProbe(this.steppedAt) ? health.nextProbeAt : this.nextDue;
  }

  private async step(): Promise<void> {
    const { window } = this;
    const due = await this.parts.db.transaction(async (tx) => {
      const { id } = this.outbox;
      // Taken before the question, since the process may be frozen while the answer waits to be read.
      const askedAt = performance.now();
      const [lease, outbox, troubled] = await Promise.all([
        checkLease(tx, this.fence),
        lockOutbox(tx, id),
        hasTrouble(tx, id, window.next),
      ]);
      this.troubled = troubled;
      this.steppedAt = this.parts.clock.now();
      await this.catchUp(tx, outbox);
      this.caughtUpAt = performance.now();
      this.leasedUntil = askedAt + lease - LEASE_MARGIN;
      await this.settle(tx);
      const active = this.loop.running && outbox.pausedAt === null;
      if (active) await this.readOn(tx);
      updateOutbox(tx, outbox, { next: window.next, open: encodeSeqs(window.open) });
      // What was admitted is durable already, and need not wait for the cursor to be, unless retries may want the slots.
      if (!this.troubled) this.courier.pump();
      return active ? this.readDue(tx) : [];
    });
    window.committed();
    // Those passed over took the place of others that could go now.
    for (const row of due) if (!window.addRetry(row)) this.loop.wake();
  }

  /** Takes in what admins and the subscriber have done since the last step. */
  private async catchUp(tx: Transaction, outbox: Outbox): Promise<void> {
    const before = this.outbox;
    this.outbox = outbox;
    if (outbox.probeRequests !== before.probeRequests) this.health.requestProbe();
    if (outbox.revision === before.revision) return;
    const entries = this.window.entries();
    const states = await parkedStates(
      tx,
      outbox.id,
      entries.map(({ message }) => message.seq),
    );
    for (const entry of entries) entry.cancelled = hasEnded(states.get(entry.message.seq)?.state ?? 'pending');
  }

  private async settle(tx: Transaction): Promise<void> {
    const { outbox, window, health, policy, steppedAt: now } = this;
    const report = this.courier.takeReport();
    const { failedProbe, recovered } = health.takeNews();
    const { downSince, lastFailure } = health;
    // What is not about to be sent goes back to the store, where an outage or an admin may change it.
    if (health.down || outbox.pausedAt !== null) report.unsent.push(...window.retries.takeWhere(() => true));

    const settlement = new Settlement(tx, outbox, window);
    await settlement.record(report, policy.retry, this.parts.random);
    if (recovered) this.failedProbe = undefined;
    if (failedProbe) this.failedProbe = await FailedProbe.record(tx, outbox, failedProbe, policy.retry, now);
    const probe = this.failedProbe;
    if (probe) {
      const expired = window.fresh.takeWhere(({ message }) => message.seq <= probe.expiresUpTo);
      for (const entry of expired) settlement.park(entry, probe.deadRow(entry.message));
    }
    this.noteParked(tx, settlement.save());
    if (recovered) endOutage(tx, outbox.id, now);

    const error = lastFailure && {
      errorAt: lastFailure.at,
      errorCode: lastFailure.code,
      errorReason: lastFailure.reason,
    };
    updateOutbox(tx, outbox, { downSince, ...error });
    tx.afterCommit(() => this.log.step(report, downSince));
  }

  /** Reads past the cursor. In an outage that stops, but for a message to probe with and for those that have expired. */
  private async readOn(tx: Transaction): Promise<void> {
    const { outbox, window, failedProbe: probe } = this;
    const expiring = probe !== undefined && window.next <= probe.expiresUpTo;
    const room = expiring ? WINDOW_LIMIT : window.room;
    const wanted = expiring || !this.health.down || window.fresh.size === 0;
    if (wanted && window.next <= outbox.lastSeq && room.count > 0 && room.bytes > 0) {
      const messages = await readRun(tx, outbox, window.next, room, this.parts.postbox.messages);
      if (messages[0]?.seq !== window.next)
        throw new Error(`The store has lost message ${window.next} of ${outbox.name}`);
      this.noteParked(tx, await admit(tx, outbox, window, messages, this.troubled, probe));
      window.next += messages.length;
      if (window.next <= outbox.lastSeq) this.loop.wake();
    }
    // A message in flight must not die under its own request.
    if (!probe || this.courier.inFlight.size > 0) return;
    const { touched, died } = await probe.applyToParked(tx, outbox);
    this.noteDeaths(tx, died);
    if (touched > 0 || expiring) this.loop.wake();
    else this.failedProbe = undefined;
  }

  private async readDue(tx: Transaction): Promise<Parked[]> {
    const { window, health, steppedAt: now } = this;
    this.nextDue = undefined;
    if (!this.troubled || window.retries.size > 0) return [];
    if (health.down && (window.fresh.size > 0 || !health.mayProbe(now))) return [];

    const { batchSize, concurrency } = this.courier.throttle;
    const limit = { count: health.down ? 1 : batchSize * concurrency, bytes: WINDOW_LIMIT.bytes / 2 };
    const query = { outbox: this.outbox.id, next: window.next, busy: window.busy() };
    const dueBy = health.probeWanted ? Number.MAX_SAFE_INTEGER : now;
    const [due, later] = await Promise.all([dueMessages(tx, query, dueBy, limit), nextDue(tx, query, now)]);
    this.nextDue = later;
    return due;
  }

  private noteParked(tx: Transaction, rows: readonly Parked[]): void {
    if (rows.length === 0) return;
    this.troubled = true;
    const dead = rows.filter((row) => row.state === 'dead');
    this.noteDeaths(tx, dead.length, dead);
  }

  private noteDeaths(tx: Transaction, count: number, known: readonly Parked[] = []): void {
    if (count === 0) return;
    countDeaths(tx, this.outbox.id, count);
    tx.afterCommit(() => this.log.died(count, known));
  }
}
