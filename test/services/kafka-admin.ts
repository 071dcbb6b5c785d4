import kafkajs, { type Admin } from 'kafkajs';

/** Does something to a cluster as its operator would, with kafkajs's own admin client. */
export async function withAdmin<Result>(
  brokers: readonly string[],
  use: (admin: Admin) => Promise<Result>,
): Promise<Result> {
  const settings = { connectionTimeout: 10_000, retry: { retries: 5 }, logLevel: kafkajs.logLevel.NOTHING };
  const admin = new kafkajs.Kafka({ brokers: [...brokers], ...settings }).admin();
  try {
    await admin.connect();
    return await use(admin);
  } finally {
    await admin.disconnect();
  }
}
