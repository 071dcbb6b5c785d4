import type { Position } from '../../store/sources.ts';
import type { SourceIntake } from '../source-intake.ts';
import type { Reading } from '../source-type.ts';

const MOST = { messages: 2000, bytes: 2 * 1024 * 1024 };

/** What has been read from one broker and is not yet saved. One load is filled while the one before goes to the log. */
export class Haul {
  private readings: Reading[] = [];
  private bytes = 0;
  private moved: Record<string, Position> = {};
  private readonly reached = new Map<string, Position>();
  private sending = Promise.resolve();

  constructor(private readonly intake: SourceIntake) {}

  get isFull(): boolean {
    return this.readings.length >= MOST.messages || this.bytes >= MOST.bytes;
  }

  positionOf(part: string): Position {
    return this.reached.get(part) ?? (this.intake.positions[part] as Position);
  }

  add(reading: Reading, bytes: number): void {
    this.readings.push(reading);
    this.bytes += bytes;
  }

  /** Says that all before `position` has been added. */
  reach(part: string, position: Position): void {
    const { at, lag, note } = this.positionOf(part);
    if (at === position.at && lag === position.lag && note === position.note) return;
    this.reached.set(part, position);
    this.moved[part] = position;
  }

  /** Throws if the load before failed, so that no position passes events that the log lacks. */
  async send(): Promise<void> {
    await this.sent();
    const { readings, moved } = this;
    if (Object.keys(moved).length === 0) return;
    Object.assign(this, { readings: [], bytes: 0, moved: {} });
    this.sending = this.intake.take(readings, moved);
    this.sending.catch(() => {});
  }

  /** Resolves when all that was sent is saved. */
  sent(): Promise<void> {
    return this.sending;
  }
}
