import { type FileHandle, open } from 'node:fs/promises';
import type { Milliseconds } from '../model/duration.ts';

const EVERY: Milliseconds = 100;
/** Fewer commits than this leave too little in the write-ahead log to be worth a sync. */
const LEAST_COMMITS = 5;

/**
 * Gets most of a write-ahead log into its file and onto the disk beside the writer, which then stops only for the rest.
 * SQLite itself syncs the file only when a checkpoint has caught up, which under load leaves it all for the writer.
 */
export class Checkpointer {
  private handle?: FileHandle;
  private working?: Promise<void>;
  private dueAt = 0;
  private commits = 0;

  /** `copy` runs a passive checkpoint on another connection than the writer's. */
  constructor(
    private readonly file: string,
    private readonly copy: () => Promise<unknown>,
  ) {}

  committed(): void {
    if (this.working || ++this.commits < LEAST_COMMITS || performance.now() < this.dueAt) return;
    this.commits = 0;
    // If it fails, so will the writer, which reports it.
    this.working = this.run().catch(() => {});
    void this.working.then(() => {
      this.working = undefined;
      this.dueAt = performance.now() + EVERY;
    });
  }

  /** Closing any handle on the file ends this process's locks on it, so the connections must be closed first. */
  async close(): Promise<void> {
    await this.working;
    await this.handle?.close();
  }

  private async run(): Promise<void> {
    await this.copy();
    this.handle ??= await open(this.file, 'r+');
    await this.handle.datasync();
  }
}
