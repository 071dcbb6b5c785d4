import type { Channel } from '../../model/channel.ts';
import { counted } from '../../model/counts.ts';
import { unique } from '../../runtime/collections.ts';
import type { LookUp } from './look-up.ts';
import type { RowError } from './row.ts';
import type { CheckedEvent } from './row-checker.ts';

/** Finds the stored values that a file would clear merely by having no column for them. */
export class BlankingGuard {
  private suspects: { line: number; id: string; missing: string[] }[] = [];
  private readonly names: readonly string[];
  private readonly blanked = new Set<string>();
  private rows = 0;
  private firstLine?: number;

  constructor(
    channel: Channel,
    private readonly lookUp: LookUp,
    /** The change that blanks on purpose. */
    private readonly change: 'upsert' | 'snapshot',
  ) {
    this.names = channel.fields.all.map(({ name }) => name);
  }

  /** Takes a row that nobody has said to be a whole record. */
  add(line: number, { id, change, fields }: CheckedEvent): void {
    if (id === undefined || change !== this.change) return;
    const missing = this.names.filter((name) => !Object.hasOwn(fields, name));
    if (missing.length > 0) this.suspects.push({ line, id, missing });
  }

  async askHub(): Promise<void> {
    const { suspects } = this;
    this.suspects = [];
    const fields = unique(suspects.flatMap(({ missing }) => missing));
    const matches = await this.lookUp(
      suspects.map(({ id }) => [id]),
      { fields },
    );
    suspects.forEach(({ line, missing }, index) => {
      const lost = missing.filter((name) => matches[index]?.filled.includes(name));
      if (lost.length === 0) return;
      this.rows++;
      this.firstLine ??= line;
      for (const name of lost) this.blanked.add(name);
    });
  }

  errors(): RowError[] {
    if (this.rows === 0) return [];
    const columns = this.names.filter((name) => this.blanked.has(name)).join(', ');
    const message =
      `The file leaves out ${columns}, and so would blank stored values in ${counted(this.rows, 'row')}, starting with this one. ` +
      `To keep them, use --change update. To blank them, use --change ${this.change}.`;
    return [{ line: this.firstLine, message }];
  }
}
