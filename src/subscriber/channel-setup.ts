import type { Config } from '../config/config.ts';
import type { Channel } from '../model/channel.ts';
import { RuleSet } from '../rules/rule-set.ts';
import type { Reader } from '../sql/database.ts';
import { readChannel } from '../store/channels.ts';
import { listOutboxes } from '../store/outboxes.ts';
import { loadIndexedKeys } from '../unicity/key-indexes.ts';
import type { IndexedKey } from '../unicity/key-value.ts';

/** A channel of the config, joined to what the store calls its parts. */
export interface ChannelSetup {
  readonly id: number;
  readonly name: string;
  readonly channel: Channel;
  readonly keys: readonly IndexedKey[];
  readonly rules: RuleSet;
  /** Every outbox that has taken its messages, whether or not it is still in the config. */
  readonly outboxes: readonly number[];
}

export async function loadChannelSetup(reader: Reader, config: Config, channel: Channel): Promise<ChannelSetup> {
  const [{ id }, outboxes] = await Promise.all([readChannel(reader, channel.name), listOutboxes(reader)]);
  const rules = config.rules.filter((rule) => rule.channel === channel);
  const targets = new Set(rules.flatMap((rule) => rule.routes.map((route) => route.destination)));
  return {
    id,
    name: channel.name,
    channel,
    keys: await loadIndexedKeys(reader, channel, id),
    rules: new RuleSet(rules),
    outboxes: outboxes
      .filter((outbox) => outbox.channel === channel.name || targets.has(outbox.name))
      .map(({ id }) => id),
  };
}
