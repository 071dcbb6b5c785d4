/** Writes rising numbers as JSON pairs of first and last, since they mostly come in runs. */
export function encodeSeqs(seqs: Iterable<number>): string {
  const ranges: [number, number][] = [];
  let range: [number, number] | undefined;
  for (const seq of seqs) {
    if (range && seq === range[1] + 1) range[1] = seq;
    else {
      range = [seq, seq];
      ranges.push(range);
    }
  }
  return JSON.stringify(ranges);
}

export function decodeSeqs(text: string): number[] {
  return (JSON.parse(text) as [number, number][]).flatMap(([first, last]) => seqsBetween(first, last));
}

export function seqsBetween(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
