import type { Config } from '../config/config.ts';
import type { Destination } from '../config/destination.ts';
import { routeTo } from '../config/sections/rules.ts';
import { type Draft, OutboxWriter } from '../delivery/outbox-writer.ts';
import { type MessageParts, requireCurrentConfig } from '../messages/parts.ts';
import { findOutbox } from '../messages/selection.ts';
import { Problem } from '../model/problem.ts';
import { type RecordState, type StoredRecord, unknownAmong } from '../model/record.ts';
import type { Transaction } from '../sql/database.ts';
import { type ChannelRow, lockChannel } from '../store/channels.ts';
import { lockOutbox } from '../store/outboxes.ts';
import { loadIndexedKeys } from '../unicity/key-indexes.ts';
import type { IndexedKey } from '../unicity/key-value.ts';

export interface Locked {
  readonly channel: ChannelRow;
  readonly keys: readonly IndexedKey[];
  readonly writer: OutboxWriter;
}

/** Stands where a message names its rules. No rule has such a name, so a refresh always finds the message wanted. */
const BY_REQUEST = ['(send)'];

/** A destination to which records are sent on request. */
export class Target {
  readonly destination: Destination;
  private readonly config: Config;
  private readonly needs: readonly string[];

  constructor(
    private readonly parts: MessageParts,
    name: string,
  ) {
    this.config = parts.config;
    const { destinations } = this.config;
    const destination = destinations.get(name);
    if (!destination || destination.type === 'rule-event') {
      throw new Problem('unknown-destination', `There is no destination named ${name}. ${destinations.hint(name)}`);
    }
    this.destination = destination;
    this.needs = routeTo(destination).needs;
  }

  /** Apart from the constructor, so that a caller's rights can be checked first. */
  requireObject(): void {
    const { name, channel } = this.destination;
    if (channel.kind === 'object') return;
    throw new Problem('wrong-state', `${name} takes ${channel.name}, an event type, which has no records to send.`);
  }

  /** No event changes a record while these locks are held, so what is read under them cannot follow newer values. */
  async lock(tx: Transaction): Promise<Locked> {
    const { name, channel: object } = this.destination;
    const [channel, { id }] = await Promise.all([
      lockChannel(tx, object.name),
      findOutbox(tx, name),
      requireCurrentConfig(tx, this.config),
    ]);
    const [outbox, keys] = await Promise.all([lockOutbox(tx, id), loadIndexedKeys(tx, object, channel.id)]);
    return { channel, keys, writer: new OutboxWriter(tx, outbox, this.parts.postbox, this.parts.clock.now()) };
  }

  /** The fields that a message would leave out though they may have a value. A listener would clear them. */
  unknownIn(record: RecordState): string[] {
    return record.incomplete ? unknownAmong(record, this.needs) : [];
  }

  draft(id: string, { fields, replayId }: Pick<StoredRecord, 'fields' | 'replayId'>): Draft {
    return { record: id, replayId, change: 'UPDATE', time: this.parts.clock.now(), fields, rules: BY_REQUEST };
  }
}
