import { once } from 'node:events';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { SqliteStep, SqliteTuning } from './sqlite-connection.ts';
import type { WorkerReply, WorkerRequest } from './sqlite-worker.ts';

/** A SQLite connection in a worker thread, which keeps fsync and long queries off the event loop. */
export class SqliteThread {
  private worker?: Worker;
  private closed = false;
  private readonly waiting: ((reply: WorkerReply) => void)[] = [];

  constructor(
    private readonly file: string,
    private readonly tuning?: SqliteTuning,
  ) {}

  execute(steps: readonly SqliteStep[]): Promise<unknown[][]> {
    return new Promise((resolve, reject) => {
      const fail = (cause: string): void => reject(new Error(`${basename(this.file)}: ${cause}`));
      if (this.closed) return fail('the database is closed');
      this.worker ??= this.start();
      this.worker.postMessage(steps satisfies WorkerRequest);
      this.waiting.push((reply) => ('rows' in reply ? resolve(reply.rows) : fail(reply.error)));
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    if (!this.worker) return;
    this.worker.postMessage('close' satisfies WorkerRequest);
    await once(this.worker, 'exit');
  }

  private start(): Worker {
    const script = createRequire(import.meta.url).resolve('#sqlite-worker');
    // What the thread allocates dies with each request, so a small young generation costs no time.
    const resourceLimits = { maxYoungGenerationSizeMb: 3 };
    const worker = new Worker(script, {
      workerData: { file: this.file, tuning: this.tuning },
      execArgv: [],
      resourceLimits,
    });
    let cause = 'the database thread ended';
    return worker
      .on('message', (reply: WorkerReply) => this.waiting.shift()?.(reply))
      .on('error', (error) => {
        cause = error.message;
      })
      .on('exit', () => {
        this.worker = undefined;
        for (const settle of this.waiting.splice(0)) settle({ error: cause });
      });
  }
}
