import { quoted } from '../model/table-name.ts';
import { runsOf } from '../runtime/collections.ts';
import type { Layout } from './layout.ts';
import { query, type Row, type Session } from './warehouse.ts';

/** Snowflake cannot retry a statement of more than 1 MB, and its driver escapes the rows' JSON once more. */
const UPLOAD = { count: Number.POSITIVE_INFINITY, bytes: 700_000 };

/** A temporary table of text columns, named C0, C1 and so on, that rows are sent to in bulk. */
export class Stage {
  private waiting: string[] = [];
  private created = false;
  private rows = 0;
  private bytes = 0;

  constructor(
    private readonly session: Session,
    readonly name: string,
    private readonly width: number,
  ) {}

  get full(): boolean {
    const { count, bytes } = this.session.dialect.fullStage;
    return this.rows >= count || this.bytes >= bytes;
  }

  async add(rows: readonly Row[]): Promise<void> {
    this.rows += rows.length;
    const texts = [...this.waiting, ...rows.map((row) => JSON.stringify(row))];
    const runs = [...runsOf(texts, UPLOAD, (text) => Buffer.byteLength(text))];
    this.waiting = runs.pop()?.items ?? [];
    for (const { items, bytes } of runs) {
      this.bytes += bytes;
      await this.upload(items);
    }
  }

  /** After this, the table exists and has every row. */
  flush(): Promise<void> {
    return this.upload(this.waiting.splice(0));
  }

  /**
   * Moves the rows into a table, in one statement. Only an ID's newest row counts, and it never replaces a newer one,
   * so a merge that is repeated or late does no harm.
   */
  async mergeInto({ name, columns }: Layout): Promise<void> {
    if (this.rows === 0) return;
    await this.flush();
    const { session } = this;
    const names = columns.map((column) => quoted(column.name));
    const [id, version] = names;
    const typed = columns.map(
      ({ type }, index) => `CAST(C${index} AS ${session.dialect.types[type]}) AS ${names[index]}`,
    );
    const merge = `
      MERGE INTO ${quoted(name)} AS t USING (
        SELECT ${typed.join(', ')} FROM ${this.name}
        QUALIFY ROW_NUMBER() OVER (PARTITION BY C0 ORDER BY CAST(C1 AS BIGINT) DESC) = 1
      ) AS s ON t.${id} = s.${id}
      WHEN MATCHED AND COALESCE(t.${version}, 0) <= s.${version}
        THEN UPDATE SET ${names
          .slice(1)
          .map((name) => `${name} = s.${name}`)
          .join(', ')}
      WHEN NOT MATCHED THEN INSERT (${names.join(', ')}) VALUES (${names.map((name) => `s.${name}`).join(', ')})`;
    await session.writing(() => query(session, merge));
    Object.assign(this, { created: false, rows: 0, bytes: 0 });
  }

  private async upload(rows: readonly string[]): Promise<void> {
    const { session, name, width } = this;
    if (!this.created) {
      const columns = Array.from({ length: width }, (_, index) => `C${index} VARCHAR`);
      await query(session, `CREATE OR REPLACE TEMPORARY TABLE ${name} (${columns.join(', ')})`);
      this.created = true;
    }
    if (rows.length > 0)
      await query(session, `INSERT INTO ${name} ${session.dialect.rowsOfJson(width)}`, [`[${rows}]`]);
  }
}

export function stageFor(session: Session, { columns }: Layout): Stage {
  return new Stage(session, '_POSTRIDER_STAGE', columns.length);
}
