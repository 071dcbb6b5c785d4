import { SqliteConnection, type SqliteStep } from '../../src/sql/sqlite-connection.ts';
import type { SqliteLink } from '../../src/sql/sqlite-database.ts';

/** The life of one simulated process. */
export class Life {
  dead = false;
  /** Round trips to the disk until it dies. */
  fuse = Number.POSITIVE_INFINITY;
  /** Whether the fatal round trip is carried out, with only its answer lost. */
  diesAfterWriting = false;
}

/** Changes what reaches the disk, to break the hub on purpose. */
export type Sabotage = (step: SqliteStep) => SqliteStep;

/** A real SQLite database in memory, which outlives the processes that use it. */
export class SimulatedDisk {
  private readonly connection = new SqliteConnection(':memory:');

  /** Rolls back what the last process left open, as a restart does. */
  open(life: Life, sabotage?: Sabotage): SqliteLink {
    this.connection.execute([{ text: 'ROLLBACK', params: [] }]);
    return {
      execute: async (steps) => {
        if (life.dead) throw new Error('the process has died');
        life.dead = life.fuse-- <= 0;
        const rows =
          life.dead && !life.diesAfterWriting ? [] : this.connection.execute(sabotage ? steps.map(sabotage) : steps);
        if (life.dead) throw new Error('the process has died');
        return rows;
      },
      close: async () => {},
    };
  }

  close() {
    this.connection.close();
  }
}
