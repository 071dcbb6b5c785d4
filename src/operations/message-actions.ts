import type { MessageState } from '../messages/finder.ts';

export interface MessageAction {
  readonly name: 'requeue' | 'retry' | 'release' | 'discard';
  readonly description: string;
  readonly verb: string;
  readonly done: string;
  readonly takes: readonly MessageState[];
  /** It cannot be undone. */
  readonly final: boolean;
}

/** How the command line and the console offer the actions on messages. */
export const MESSAGE_ACTIONS: readonly MessageAction[] = [
  {
    name: 'retry',
    description: 'try pending messages now',
    verb: 'Retry',
    done: 'Retrying',
    takes: ['pending'],
    final: false,
  },
  {
    name: 'requeue',
    description: 'send dead letters again',
    verb: 'Re-queue',
    done: 'Re-queued',
    takes: ['dead'],
    final: false,
  },
  {
    name: 'release',
    description: 'send held messages as they are',
    verb: 'Release',
    done: 'Released',
    takes: ['held'],
    final: true,
  },
  {
    name: 'discard',
    description: 'give up on waiting messages',
    verb: 'Discard',
    done: 'Discarded',
    takes: ['pending', 'held', 'dead'],
    final: true,
  },
];
