/** A stretch of a log from before a restore, which keeps its replay IDs. It ends before the offset `end`. */
export interface Era {
  readonly base: number;
  readonly end: number;
}

/** How a log's offsets become replay IDs: base + offset + 1. IDs jump at the end of each era, oldest first. */
export interface Numbering {
  readonly base: number;
  readonly eras: readonly Era[];
}

/** The lowest replay ID after which the event at `offset` is the next. */
export function positionAt({ base, eras }: Numbering, offset: number): number {
  return (eras.find(({ end }) => offset <= end)?.base ?? base) + offset;
}

/** Where the next event after a replay ID lies, and how many from there on are numbered without a jump. */
export function locate({ base, eras }: Numbering, after: number): { base: number; offset: number; room: number } {
  let start = Number.NEGATIVE_INFINITY;
  for (const era of eras) {
    const offset = Math.max(after - era.base, start);
    if (offset < era.end) return { base: era.base, offset, room: era.end - offset };
    start = era.end;
  }
  return { base, offset: Math.max(after - base, start), room: Number.POSITIVE_INFINITY };
}
