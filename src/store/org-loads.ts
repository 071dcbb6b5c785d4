import type { Position, SourceState } from './sources.ts';

/** A walk through an object's rows. */
export interface Load {
  /** Tells one load from the next. */
  readonly id: string;
  readonly startedAt: number;
  /** Changes since then may have been missed. Without it, every row is read. */
  readonly since?: number;
  /** The last ID that was read. */
  readonly after?: string;
  readonly done?: true;
}

/** What a Salesforce source remembers of reading one object's rows. It is kept as one of the source's positions. */
export interface RowsState {
  /** How many rows the last load has read. */
  readonly count: number;
  readonly load?: Load;
  /** By the org's clock, when rows were last read. */
  readonly readUntil?: number;
}

/** Sent when an admin has asked for a load. */
export const loadTopic = (source: string, object: string): string => `load ${source} ${object}`;

export const rowsPart = (object: string): string => `${object} rows`;

export function rowsState(positions: SourceState['positions'], object: string): RowsState {
  const { at = 0, note = '{}' } = positions[rowsPart(object)] ?? {};
  return { ...JSON.parse(note), count: at };
}

export function rowsPosition(object: string, { count, ...note }: RowsState): Record<string, Position> {
  return { [rowsPart(object)]: { at: count, note: JSON.stringify(note) } };
}
