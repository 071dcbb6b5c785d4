import type { DeliveryPolicy } from '../config/destination.ts';
import { SECOND } from '../model/duration.ts';
import { notificationId } from '../model/ids.ts';
import { messageOf } from '../model/problem.ts';
import { printable } from '../model/values.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Meter } from '../runtime/meter.ts';
import type { Attempt } from '../store/attempts.ts';
import type { Health, RequestKind } from './health.ts';
import { isolate } from './isolate.ts';
import { Pace } from './pace.ts';
import { Throttle } from './throttle.ts';
import { FAILURES, type Failure, type Outcome, type Transport } from './transport.ts';
import type { Entry, Window } from './window.ts';

/** How a try of some messages ended. */
export interface Result {
  readonly entries: readonly Entry[];
  readonly failure?: Failure;
  readonly at: number;
}

/** What has happened since the dispatcher's last step. */
export interface Report {
  readonly attempts: Attempt[];
  readonly results: Result[];
  /** Given back without a try. */
  readonly unsent: Entry[];
}

export interface CourierParts {
  readonly policy: DeliveryPolicy;
  readonly tag: string;
  readonly transport: Transport;
  readonly window: Window;
  readonly health: Health;
  readonly clock: Clock;
  readonly meter: Meter;
  readonly random: () => number;
  /** False while the destination is paused or the hub is stopping. */
  maySend(): boolean;
  /** False while what the last step read is too old to act on. Another step, and a `pump`, then follow. */
  isInformed(): boolean;
  /** False once another node may be about to take the destination. */
  isOwner(): boolean;
  onNews(): void;
}

const BATCH_BYTES = 4 * 1024 * 1024;

/** Fills a destination's slots from the window. It never waits for the store: the dispatcher collects its report. */
export class Courier {
  readonly throttle: Throttle;
  readonly inFlight = new Set<Promise<void>>();
  /** Set while only the rate limit keeps a message from going. */
  pacedUntil?: number;
  private readonly pace: Pace;
  private readonly awaitingPump: (() => void)[] = [];
  private retriesInFlight = 0;
  private lastWasRetry = false;
  private report: Report = { attempts: [], results: [], unsent: [] };

  constructor(private readonly parts: CourierParts) {
    this.throttle = new Throttle(parts.policy);
    this.pace = new Pace(parts.policy.rateLimit);
  }

  takeReport(): Report {
    const { report } = this;
    this.report = { attempts: [], results: [], unsent: [] };
    return report;
  }

  pump(): void {
    const { window, health, clock, maySend, isInformed } = this.parts;
    for (const resume of this.awaitingPump.splice(0)) resume();
    this.pacedUntil = undefined;
    while (window.fresh.size + window.retries.size > 0 && maySend() && isInformed()) {
      if (this.inFlight.size >= (health.down ? 1 : this.throttle.concurrency)) return;
      if (health.down && !health.mayProbe(clock.now())) return;
      if (this.pace.freeAt > clock.now()) {
        this.pacedUntil = this.pace.freeAt;
        return;
      }

      const retry = window.fresh.size === 0 || (window.retries.size > 0 && !health.down && this.isRetriesTurn());
      const limit = { count: health.down ? 1 : this.throttle.batchSize, bytes: BATCH_BYTES };
      const batch = this.withoutCancelled((retry ? window.retries : window.fresh).take(limit));
      if (batch.length > 0) this.start(batch, retry);
    }
  }

  /** Retries get at most half the slots while new messages wait, or every other turn of a single one. */
  private isRetriesTurn(): boolean {
    const { concurrency } = this.throttle;
    return concurrency === 1 ? !this.lastWasRetry : this.retriesInFlight < Math.floor(concurrency / 2);
  }

  private withoutCancelled(entries: readonly Entry[]): readonly Entry[] {
    if (!entries.some((entry) => entry.cancelled)) return entries;
    this.report.unsent.push(...entries.filter((entry) => entry.cancelled));
    this.parts.onNews();
    return entries.filter((entry) => !entry.cancelled);
  }

  private start(batch: readonly Entry[], retry: boolean): void {
    this.parts.health.probeWanted = false;
    this.pace.started(this.parts.clock.now());
    this.lastWasRetry = retry;
    this.retriesInFlight += Number(retry);
    const flight = this.carry(batch).then(() => {
      this.inFlight.delete(flight);
      this.retriesInFlight -= Number(retry);
      this.parts.onNews();
      this.pump();
    });
    this.inFlight.add(flight);
  }

  private async carry(batch: readonly Entry[]): Promise<void> {
    const { health, random, maySend } = this.parts;
    const retried = batch.some((entry) => entry.tries.failures > 0);
    const failure = await this.send(batch, retried ? 'retry' : 'first');

    // A failure that names no message may still come from one, if the destination answered the request before.
    const suspect =
      failure && failure.retryAfter === undefined && (FAILURES[failure.code].byContent || health.silence === 1);
    if (!suspect || !retried || batch.length === 1) return this.finish(batch, failure);

    // The least tried go first, and equals in a new order each round, so that no message always hides behind bad ones.
    const ordered = batch
      .map((entry) => ({ entry, rank: entry.tries.failures + random() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ entry }) => entry);
    await isolate(ordered, failure, {
      send: (part) => this.send(part, 'split'),
      finish: (part, result) => this.finish(part, result),
      mayGoOn: () => this.takeTurn(() => !health.down && maySend() && !batch.some((entry) => entry.cancelled)),
    });
  }

  /** Waits for the rate limit, and for a step if the last is too old, for as long as the request is wanted. */
  private async takeTurn(isWanted: () => boolean): Promise<boolean> {
    const { clock, isInformed } = this.parts;
    while (isWanted()) {
      const wait = this.pace.freeAt - clock.now();
      if (wait > 0) await new Promise<void>((resolve) => clock.after(Math.min(wait, SECOND), resolve));
      else if (!isInformed()) await new Promise<void>((resolve) => this.awaitingPump.push(resolve));
      else {
        this.pace.started(clock.now());
        return true;
      }
    }
    return false;
  }

  private async send(entries: readonly Entry[], kind: RequestKind): Promise<Failure | undefined> {
    const { transport, tag, clock, health, isOwner } = this.parts;
    const at = clock.now();
    const outcome = await transport
      .send(entries.map(({ message }) => ({ id: notificationId(tag, message.seq), message, mayStart: isOwner })))
      .catch(
        (error): Outcome => ({
          failure: { code: 'hub-error', reason: `The hub could not send it: ${messageOf(error)}` },
        }),
      );
    const failure = outcome.failure && { ...outcome.failure, reason: printable(outcome.failure.reason) };
    const duration = clock.now() - at;

    const oldest = entries.reduce((time, { message }) => Math.min(time, message.time), at);
    this.parts.meter.sent(this.parts.policy.name, entries.length, duration, at + duration - oldest, failure?.code);
    health.observe(failure, kind, at + duration);
    if (!failure) this.throttle.succeeded(duration);
    else if (failure.code === 'timeout') this.throttle.timedOut();
    this.report.attempts.push({
      seqs: entries.map(({ message }) => message.seq),
      parked: entries[0]?.parked ? 1 : 0,
      at,
      duration,
      status: outcome.status ?? null,
      code: failure?.code ?? null,
      reason: failure?.reason ?? null,
      reply: outcome.reply === undefined ? null : printable(outcome.reply),
    });
    this.parts.onNews();
    return failure;
  }

  private finish(entries: readonly Entry[], failure: Failure | undefined): void {
    this.report.results.push({ entries, failure, at: this.parts.clock.now() });
    this.parts.onNews();
  }
}
