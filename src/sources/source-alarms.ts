import { raiseAlert } from '../alerts/raise.ts';
import { formatDuration, HOUR, MINUTE } from '../model/duration.ts';
import type { Services } from '../services/services.ts';
import type { NotUnderstood } from './source-type.ts';

const STALLED_AFTER = 5 * MINUTE;
const UNREAD_EVERY = HOUR;

/** Tells an admin of a source's trouble, without an alert for every event or every try. */
export class SourceAlarms {
  private toldOfUnreadAt = Number.NEGATIVE_INFINITY;
  private failing?: { readonly since: number; reason?: string; told?: true };

  constructor(
    private readonly hub: Services,
    private readonly source: string,
  ) {}

  async unread(events: readonly NotUnderstood[]): Promise<void> {
    const { hub, source } = this;
    const [first] = events;
    if (!first || hub.clock.now() - this.toldOfUnreadAt < UNREAD_EVERY) return;
    const text = `The source ${source} cannot read some events. ${first.reason} See: postrider sources unread ${source}`;
    await raiseAlert(hub, { kind: 'set-aside', subject: source, text, count: events.length });
    this.toldOfUnreadAt = hub.clock.now();
  }

  /** No reason means that the source reads again. */
  async fault(reason: string | undefined): Promise<void> {
    const { hub, source } = this;
    this.failing = reason === undefined ? undefined : (this.failing ?? { since: hub.clock.now() });
    const { failing } = this;
    if (!failing) return;
    if (reason !== failing.reason) hub.logger.warn({ source }, `The source ${source} cannot read: ${reason}`);
    failing.reason = reason;
    if (failing.told || hub.clock.now() - failing.since < STALLED_AFTER) return;
    const text = `The source ${source} has been unable to read for ${formatDuration(STALLED_AFTER)}: ${reason}`;
    await raiseAlert(hub, { kind: 'stalled', subject: source, text });
    failing.told = true;
  }
}
