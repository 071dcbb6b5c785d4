import type { AlertSettings } from '../config/sections/alerts.ts';
import type { Alert } from '../model/alert.ts';
import type { Milliseconds } from '../model/duration.ts';
import { unique } from '../runtime/collections.ts';
import type { Transaction } from '../sql/database.ts';
import { saveTopic } from '../store/alerts.ts';
import { KINDS, type Topic, tell } from './topic.ts';

/** A burst has ended when nothing more has come for this long. */
const LULL: Milliseconds = 900;
const MOST_DETAILS = 10;

/** The stored topics, which only the fence's holder changes. After a failed write it must be loaded again. */
export class Topics {
  private readonly unsaved = new Set<string>();
  /** In real time. Not stored: after a restart, what is untold is told at once. */
  private readonly bursts = new Map<string, { first: number; last: number }>();

  constructor(private readonly topics: Map<string, Topic>) {}

  get changed(): boolean {
    return this.unsaved.size > 0;
  }

  get(kind: Topic['kind'], subject: string): Topic {
    return this.topics.get(`${kind} ${subject}`) ?? { kind, subject, position: 0, untold: 0, details: [], toldAt: [] };
  }

  /** Makes its next case news again. */
  forget(topic: Topic): void {
    this.set({ ...topic, untold: 0, details: [], toldAt: [] });
  }

  private set(topic: Topic): void {
    const name = `${topic.kind} ${topic.subject}`;
    this.topics.set(name, topic);
    this.unsaved.add(name);
  }

  add(topic: Topic, count: number, position: number, details: readonly (string | null)[]): void {
    const all = unique([...details.filter((detail) => detail !== null), ...topic.details]);
    this.set({ ...topic, position, untold: topic.untold + count, details: all.slice(0, MOST_DETAILS) });
    const name = `${topic.kind} ${topic.subject}`;
    const now = performance.now();
    this.bursts.set(name, { first: this.bursts.get(name)?.first ?? now, last: now });
  }

  takeDue(settings: AlertSettings, now: number): Alert[] {
    const alerts: Alert[] = [];
    for (const [name, topic] of this.topics) {
      const burst = this.bursts.get(name);
      const time = performance.now();
      if (burst && time - burst.last < LULL && time - burst.first < KINDS[topic.kind].gatherFor) continue;
      this.bursts.delete(name);
      const told = tell(topic, settings, now);
      if (!told) continue;
      alerts.push(told[0]);
      this.set(told[1]);
    }
    return alerts;
  }

  save(tx: Transaction): void {
    for (const name of this.unsaved) saveTopic(tx, name, this.topics.get(name) as Topic);
    this.unsaved.clear();
  }
}
