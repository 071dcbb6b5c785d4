import type { BayeuxMessage } from './bayeux.ts';

export interface Receipt {
  /** The answer to the connect before this one may not have arrived. */
  readonly missedLast: boolean;
  /** It may be held, and if its answer were lost, the next connect would show it. */
  readonly canTakeEvents: boolean;
}

/**
 * Bayeux has no acknowledgement, but a client's next connect shows whether the last one failed: faye sends it again
 * under the same ID, and CometD's clients ask for the new one not to be held. A hand-written client may do either all
 * the time, so each counts only once the client has been seen to do otherwise.
 */
export class Receipts {
  private last?: BayeuxMessage;
  private changesIds = false;
  private waitsForEvents = false;

  /** faye also asks for no wait when its connect travels with other messages. */
  read(connect: BayeuxMessage, isAlone: boolean): Receipt {
    const { last } = this;
    this.last = connect;
    const isRecovering = isAlone && connect.timeout === 0 && this.waitsForEvents;
    const isRepeat = connect.id === last?.id && this.changesIds;
    this.changesIds ||= last !== undefined && connect.id !== last.id;
    this.waitsForEvents ||= connect.timeout !== 0;
    return { missedLast: isRepeat || isRecovering, canTakeEvents: !!last && isAlone && !isRecovering };
  }
}
