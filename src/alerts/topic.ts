import type { AlertSettings } from '../config/sections/alerts.ts';
import type { Alert } from '../model/alert.ts';
import { counted } from '../model/counts.ts';
import { formatDuration, MINUTE, type Milliseconds, SECOND } from '../model/duration.ts';

/** One kind of trouble with one object or destination, and how much of it has been told. */
export interface Topic {
  readonly kind: keyof typeof KINDS;
  readonly subject: string;
  /** The watermark: deaths, a replay ID or a seq. For `outage`, 1 while the destination is down. */
  readonly position: number;
  /** How many cases no alert has told of yet. */
  readonly untold: number;
  /** Reasons, or the names of keys. */
  readonly details: readonly string[];
  /** When its latest alerts were raised. */
  readonly toldAt: readonly number[];
}

interface Kind {
  /** How many alerts it may raise within `groupFor`. */
  readonly allowance: number;
  /** The longest wait for a burst to end, so that its first alert has its whole count. */
  readonly gatherFor: Milliseconds;
  word(topic: Topic, settings: AlertSettings): Pick<Alert, 'kind' | 'text'>;
}

const lines = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join('\n');

const duplicates =
  (finder: string): Kind['word'] =>
  ({ subject, untold, details }) => ({
    kind: 'duplicate',
    text: lines(
      `${finder} found ${counted(untold, 'duplicated key value')} in ${subject}, for ${details.join(', ')}.`,
      'See: postrider unicity findings',
    ),
  });

export const KINDS = {
  'stream-findings': { allowance: 3, gatherFor: 3 * SECOND, word: duplicates('The hub') },
  'audit-findings': { allowance: 3, gatherFor: 5 * MINUTE, word: duplicates('The audit') },
  'set-aside': {
    allowance: 3,
    gatherFor: 3 * SECOND,
    word: ({ subject, untold, details }) => ({
      kind: 'set-aside',
      text: lines(
        `The hub set aside ${counted(untold, 'event')} of ${subject}, for an admin to apply or discard.`,
        details[0],
        `See: postrider events set-aside ${subject}`,
      ),
    }),
  },
  held: {
    allowance: 1,
    gatherFor: 3 * SECOND,
    word: ({ subject, untold, details }, { heldFor }) => ({
      kind: 'held',
      text: lines(
        `The hub has held ${counted(untold, 'message')} to ${subject} for more than ${formatDuration(heldFor)}.`,
        details[0],
        `See: postrider messages list --state held --destination ${subject}`,
      ),
    }),
  },
  deaths: {
    allowance: 1,
    gatherFor: 3 * SECOND,
    word: ({ subject, untold, details }) => ({
      kind: 'dead-letter',
      text: lines(
        `${counted(untold, 'message')} to ${subject} went to the dead-letter queue, and more may follow.`,
        details[0],
        `See: postrider messages list --state dead --destination ${subject}`,
      ),
    }),
  },
  // The allowance is odd, so that the last word on a destination that keeps failing is "down".
  outage: {
    allowance: 5,
    gatherFor: 0,
    word: ({ subject, position, details }) =>
      position === 1
        ? {
            kind: 'destination-down',
            text: lines(`${subject} is down. Its messages wait, and it is probed.`, details[0]),
          }
        : { kind: 'destination-up', text: `${subject} is up again.` },
  },
} satisfies Record<string, Kind>;

/** The alert that a topic owes, if its allowance has room for one, and the topic once that is raised. */
export function tell(topic: Topic, settings: AlertSettings, now: number): [Alert, Topic] | undefined {
  const { kind, subject, untold } = topic;
  const recent = topic.toldAt.filter((at) => at > now - settings.groupFor);
  if (untold === 0 || recent.length >= KINDS[kind].allowance) return undefined;
  const { word }: Kind = KINDS[kind];
  const alert = { ...word(topic, settings), subject, count: kind === 'outage' ? undefined : untold };
  return [alert, { ...topic, untold: 0, details: [], toldAt: [...recent, now] }];
}
