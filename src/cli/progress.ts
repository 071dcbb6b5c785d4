import type { WriteStream } from 'node:tty';
import { counted } from '../model/counts.ts';

const BAR_WIDTH = 24;
const REDRAW_INTERVAL = 100;

/** One line that is drawn over itself on a terminal. It writes nothing to a file or a pipe. */
export class Progress {
  private drawnAt = -Infinity;

  constructor(private readonly stream: Pick<WriteStream, 'isTTY' | 'columns' | 'write'>) {}

  /** `fraction` is undefined where the end is not known. */
  show(activity: string, rows: number, fraction?: number): void {
    if (!this.stream.isTTY || performance.now() - this.drawnAt < REDRAW_INTERVAL) return;
    this.drawnAt = performance.now();
    const line = `${activity} ${fraction === undefined ? '' : bar(Math.min(fraction, 1))}${counted(rows, 'row')}`;
    // A line that wraps cannot be drawn over.
    this.stream.write(`\r${line.slice(0, (this.stream.columns || 80) - 1)}\x1b[K`);
  }

  clear(): void {
    if (this.drawnAt > -Infinity) this.stream.write('\r\x1b[K');
    this.drawnAt = -Infinity;
  }
}

function bar(fraction: number): string {
  const filled = '█'.repeat(Math.round(fraction * BAR_WIDTH));
  return `${filled.padEnd(BAR_WIDTH, '░')} ${String(Math.floor(fraction * 100)).padStart(3)}%  `;
}
