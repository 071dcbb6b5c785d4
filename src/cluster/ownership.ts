import { SECOND } from '../model/duration.ts';
import { hash52 } from '../model/hash.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Supervisor } from '../runtime/supervisor.ts';
import type { Database } from '../sql/database.ts';
import { claim, type Fence, heartbeat, leave, release } from '../store/owners.ts';

/** Work that one node does at a time. Its writes check the fence. */
export type Job = (fence: Fence, loop: Loop) => Promise<void>;

const HEARTBEAT = 3 * SECOND;
/** A node that has not been heard from for this long has lost its jobs. */
export const NODE_SILENCE = 15 * SECOND;
const CHANGED = 'owners';
const LOOP = 'ownership';

/** Every node ranks the nodes for a job in the same way, so they agree with no leader, and few jobs move when one leaves. */
function preferredNode(nodes: readonly string[], job: string): string {
  return nodes.reduce((best, node) => (hash52(`${node} ${job}`) > hash52(`${best} ${job}`) ? node : best));
}

/** Runs this node's share of the jobs. */
export class Ownership {
  private readonly running = new Set<string>();
  private readonly handingOver = new Map<string, Promise<void>>();

  /** A node that comes back under its old name takes its jobs back at once. */
  constructor(
    private readonly db: Database,
    private readonly supervisor: Supervisor,
    private readonly node: string,
    private readonly jobs: ReadonlyMap<string, Job>,
  ) {}

  start(): void {
    this.supervisor.start(LOOP, async (loop) => {
      this.db.signals.on(CHANGED, loop.wake, loop.signal);
      for (let announced = false; loop.running; await loop.idle(HEARTBEAT)) {
        const nodes = await this.db.transaction((tx) => heartbeat(tx, this.node, NODE_SILENCE));
        if (!announced) this.db.signals.send(CHANGED);
        announced = true;
        this.rebalance(nodes);
      }
    });
  }

  /** Finishes the jobs, and then leaves, so that other nodes take them at once. */
  async stop(): Promise<void> {
    await this.supervisor.stop(LOOP);
    await Promise.all([...this.handingOver.values(), ...[...this.running].map((name) => this.supervisor.stop(name))]);
    await this.db.transaction(async (tx) => leave(tx, this.node));
    this.db.signals.send(CHANGED);
  }

  private rebalance(nodes: readonly string[]): void {
    for (const [name, job] of this.jobs) {
      const mine = preferredNode(nodes, name) === this.node;
      if (mine === this.running.has(name) || this.handingOver.has(name)) continue;
      if (mine) {
        this.running.add(name);
        this.supervisor.start(name, (loop) => this.claimAndRun(name, job, loop));
      } else this.handingOver.set(name, this.handOver(name));
    }
  }

  private async claimAndRun(name: string, job: Job, loop: Loop): Promise<void> {
    this.db.signals.on(`released ${name}`, loop.wake, loop.signal);
    while (loop.running) {
      const fence = await this.db.transaction((tx) => claim(tx, name, this.node, NODE_SILENCE));
      if (fence) return job(fence, loop);
      await loop.idle(SECOND);
    }
  }

  private async handOver(name: string): Promise<void> {
    await this.supervisor.stop(name);
    try {
      await this.db.transaction(async (tx) => release(tx, name, this.node));
      this.running.delete(name);
      this.db.signals.send(`released ${name}`);
    } catch {
      // The job is still this node's, so it goes on here until the next heartbeat tries again.
      this.supervisor.start(name, (loop) => this.claimAndRun(name, this.jobs.get(name) as Job, loop));
    }
    this.handingOver.delete(name);
  }
}
