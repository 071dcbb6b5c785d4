import { SECOND } from '../model/duration.ts';
import { hash52 } from '../model/hash.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Supervisor } from '../runtime/supervisor.ts';
import type { Database, Transaction } from '../sql/database.ts';
import { currentConfig } from '../store/configs.ts';
import { claim, type Fence, fencesOf, heartbeat, leave, NODE_SILENCE, release } from '../store/owners.ts';

/** Work that one node does at a time. Its writes check the fence. */
export type Job = (fence: Fence, loop: Loop) => Promise<void>;

const HEARTBEAT = 3 * SECOND;
const CHANGED = 'nodes';
const LOOP = 'ownership';

/** Every node ranks the nodes for a job in the same way, so they agree with no leader, and few jobs move when one leaves. */
function preferredNode(nodes: readonly string[], job: string): string | undefined {
  return nodes.toSorted((a, b) => hash52(`${a} ${job}`) - hash52(`${b} ${job}`))[0];
}

/** Runs this node's share of one config's jobs. */
export class Ownership {
  private readonly running = new Set<string>();
  private readonly handingOver = new Map<string, Promise<void>>();
  private readonly claimed = new Map<Fence, Loop>();
  /** The config that was current when this node started with another. */
  private yieldedTo?: string;
  private hasJoined = false;

  /** A node that comes back under its old name takes its jobs back at once. `config` is the config's digest. */
  constructor(
    private readonly db: Database,
    private readonly supervisor: Supervisor,
    private readonly node: string,
    private readonly config: string,
    private readonly jobs: ReadonlyMap<string, Job>,
    /** Makes this node's config the current one, unless a node with a newer one is alive. */
    private readonly offer: (tx: Transaction) => Promise<void>,
  ) {}

  start(): void {
    this.supervisor.start(LOOP, async (loop) => {
      this.db.signals.on(CHANGED, loop.wake, loop.signal);
      let vacantSince: number | undefined;
      for (let announced = false; loop.running; await loop.idle(HEARTBEAT)) {
        const { deciders, current } = await this.beat();
        if (!announced) this.db.signals.send(CHANGED);
        announced = true;
        if (loop.running) this.rebalance(deciders);

        // A rollback may start its last node before the last of the newer ones has gone, so the offer stands.
        vacantSince =
          deciders.length === 0 && current === this.yieldedTo ? (vacantSince ?? performance.now()) : undefined;
        if (vacantSince !== undefined && performance.now() - vacantSince > NODE_SILENCE) {
          await this.db.transaction(this.offer);
          this.db.signals.send(CHANGED);
        }
      }
    });
  }

  /** Finishes the jobs, and then leaves, so that other nodes take them at once. */
  async stop(): Promise<void> {
    await this.supervisor.stop(LOOP);
    await Promise.all(this.handingOver.values());
    await Promise.all([...this.running].map((name) => this.supervisor.stop(name)));
    await this.db.transaction(async (tx) => leave(tx, this.node));
    this.db.signals.send(CHANGED);
  }

  /** Gives the live nodes that have the current config, and ends the jobs that were taken while this one was silent. */
  private async beat(): Promise<{ deciders: string[]; current?: string }> {
    const claimed = [...this.claimed];
    const [nodes, current, held] = await this.db.transaction((tx) =>
      Promise.all([heartbeat(tx, this.node, this.config, NODE_SILENCE), currentConfig(tx), fencesOf(tx, this.node)]),
    );
    const epochs = new Map(held.map(({ resource, epoch }) => [resource, epoch]));
    for (const [{ resource, epoch }, loop] of claimed) if (epochs.get(resource) !== epoch) loop.stop();
    if (current === this.config) this.yieldedTo = undefined;
    else if (!this.hasJoined) this.yieldedTo = current;
    this.hasJoined = true;
    return { deciders: nodes.filter(({ config }) => config === current).map(({ id }) => id), current };
  }

  private rebalance(nodes: readonly string[]): void {
    for (const [name, job] of this.jobs) {
      const mine = preferredNode(nodes, name) === this.node;
      if (mine === this.running.has(name) || this.handingOver.has(name)) continue;
      if (mine) this.startJob(name, job);
      else this.handingOver.set(name, this.handOver(name, job));
    }
  }

  private startJob(name: string, job: Job): void {
    this.running.add(name);
    this.supervisor.start(name, async (loop) => {
      this.db.signals.on(`released ${name}`, loop.wake, loop.signal);
      while (loop.running) {
        const fence = await this.db.transaction((tx) => claim(tx, name, this.node, NODE_SILENCE));
        if (fence) {
          this.claimed.set(fence, loop);
          return job(fence, loop).finally(() => this.claimed.delete(fence));
        }
        await loop.idle(SECOND);
      }
    });
  }

  private async handOver(name: string, job: Job): Promise<void> {
    await this.supervisor.stop(name);
    try {
      await this.db.transaction(async (tx) => release(tx, name, this.node));
      this.running.delete(name);
      this.db.signals.send(`released ${name}`);
    } catch {
      // The job is still this node's, so it goes on here until the next heartbeat tries again.
      this.startJob(name, job);
    }
    this.handingOver.delete(name);
  }
}
