import { onTestFinished } from 'vitest';
import type { KafkaSettings } from '../../../src/config/config.ts';
import type { ChannelLog } from '../../../src/log/event-log.ts';
import { openKafkaLog } from '../../../src/log/kafka/kafka-log.ts';
import { withAdmin } from '../../services/kafka-admin.ts';

export const topicOf = (settings: KafkaSettings): string => `${settings.topicPrefix}.Order`;

/** Opens the channel `Order` as one node would, until the test ends. */
export async function openChannel(settings: KafkaSettings): Promise<ChannelLog> {
  const log = await openKafkaLog(settings);
  onTestFinished(() => log.close());
  return log.open('Order');
}

/** The channel's topic as an operator sees it. */
export function describeTopic(settings: KafkaSettings) {
  return withAdmin(settings.brokers, async (admin) => {
    const name = topicOf(settings);
    const { topics } = await admin.fetchTopicMetadata({ topics: [name] });
    const { resources } = await admin.describeConfigs({ resources: [{ type: 2, name }], includeSynonyms: false });
    const entries = resources[0].configEntries.map((entry) => [entry.configName, entry.configValue]);
    return { partitions: topics[0].partitions, settings: Object.fromEntries(entries) };
  });
}
