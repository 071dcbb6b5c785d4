import { SECOND } from '../model/duration.ts';
import { hash52 } from '../model/hash.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Supervisor } from '../runtime/supervisor.ts';
import type { Database } from '../sql/database.ts';
import { currentConfig } from '../store/configs.ts';
import { claim, type Fence, heartbeat, leave, release } from '../store/owners.ts';

/** Work that one node does at a time. Its writes check the fence. */
export type Job = (fence: Fence, loop: Loop) => Promise<void>;

const HEARTBEAT = 3 * SECOND;
/** A node that has not been heard from for this long has lost its jobs. */
export const NODE_SILENCE = 15 * SECOND;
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

  /** A node that comes back under its old name takes its jobs back at once. `config` is the config's digest. */
  constructor(
    private readonly db: Database,
    private readonly supervisor: Supervisor,
    private readonly node: string,
    private readonly config: string,
    private readonly jobs: ReadonlyMap<string, Job>,
  ) {}

  start(): void {
    this.supervisor.start(LOOP, async (loop) => {
      this.db.signals.on(CHANGED, loop.wake, loop.signal);
      for (let announced = false; loop.running; await loop.idle(HEARTBEAT)) {
        const [nodes, current] = await this.db.transaction((tx) =>
          Promise.all([heartbeat(tx, this.node, this.config, NODE_SILENCE), currentConfig(tx)]),
        );
        if (!announced) this.db.signals.send(CHANGED);
        announced = true;
        if (loop.running) this.rebalance(nodes.filter(({ config }) => config === current).map(({ id }) => id));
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
        if (fence) return job(fence, loop);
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
