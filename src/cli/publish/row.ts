/** One row of a file, not yet checked. */
export interface Row {
  /** Where it starts, from 1. */
  readonly line: number;
  /** Gives an event as the publish call takes it. Throws `InvalidValue` with a whole sentence. */
  read(): unknown;
}

/** Rows come in runs, because awaiting each one would cost more than reading it. */
export type Rows = AsyncGenerator<Row[]>;

export interface RowError {
  readonly line?: number;
  readonly field?: string;
  readonly message: string;
}

/** A fault after which the rest of the file cannot be read. */
export class UnreadableFile extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

export interface ReadOptions {
  readonly encoding: string;
  /** Columns or keys to leave out. */
  readonly ignore: readonly string[];
  readonly decimal?: 'point' | 'comma';
  readonly dates?: 'dmy' | 'mdy';
}

/** Stops a quote or a bracket that never closes from taking the rest of the file into memory. */
export const MAX_ROW_CHARACTERS = 8 * 1024 * 1024;

export function countLineBreaks(text: string): number {
  return text.includes('\n') || text.includes('\r') ? text.split(/\r\n?|\n/).length - 1 : 0;
}
