import type { FailureCode, Notification, Outcome, Transport } from '../../src/delivery/transport.ts';
import type { History } from '../checker/checker.ts';
import type { ManualClock } from '../support/manual-clock.ts';
import type { SeededRandom } from '../support/seeded-random.ts';
import type { Life } from './simulated-disk.ts';

export const MOODS = ['well', 'down', 'nacking', 'flaky', 'slow'] as const;

const failed = (code: FailureCode): Outcome => ({ failure: { code, reason: code } });

export class SimulatedListener {
  readonly seen: History['seen'] = [];
  mood: (typeof MOODS)[number] = 'well';
  /** Records that spoil any batch that they are in. */
  readonly poisoned = new Set<string>();
  private readonly open = new Set<(outcome: Outcome) => void>();

  constructor(
    private readonly clock: ManualClock,
    private readonly random: SeededRandom,
  ) {}

  transport(life: Life): Transport {
    return { send: async (batch) => (life.dead ? failed('connection') : this.receive(batch)), close: async () => {} };
  }

  cutConnections() {
    for (const answer of this.open) answer(failed('connection-lost'));
  }

  private receive(batch: readonly Notification[]): Outcome | Promise<Outcome> {
    const { mood, random } = this;
    if (mood === 'down') return failed(random.pick(['connection', 'busy', 'gateway'] as const));
    const poisoned = batch.some(({ message }) => this.poisoned.has(message.record));
    const acknowledged = !poisoned && mood !== 'nacking' && !(mood === 'flaky' && random.chance(0.3));
    for (const { id, message } of batch)
      this.seen.push({ id, record: message.record, n: Number(message.fields.Amount), acknowledged });

    const outcome = acknowledged ? {} : failed('nack');
    if (mood === 'flaky' && random.chance(0.2)) return this.after(60_000, failed('timeout'));
    return mood === 'slow' ? this.after(random.below(50_000), outcome) : outcome;
  }

  private after(delay: number, outcome: Outcome) {
    return new Promise<Outcome>((resolve) => {
      const answer = (given: Outcome) => {
        this.open.delete(answer);
        resolve(given);
      };
      this.open.add(answer);
      this.clock.after(delay, () => answer(outcome));
    });
  }
}
