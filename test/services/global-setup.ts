import { randomBytes } from 'node:crypto';
import { withAdmin } from './kafka-admin.ts';
import { queryOnce } from './postgres.ts';
import { startServices } from './services.ts';

async function dropDatabases(url: string, run: string): Promise<void> {
  const made = await queryOnce(url, `SELECT datname FROM pg_database WHERE starts_with(datname, '${run}')`);
  for (const { datname } of made) await queryOnce(url, `DROP DATABASE ${datname} WITH (FORCE)`);
}

function deleteTopics(brokers: string[], run: string): Promise<void> {
  return withAdmin(brokers, async (admin) => {
    const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(run));
    if (topics.length > 0) await admin.deleteTopics({ topics, timeout: 30_000 });
  });
}

export default async function setup(): Promise<() => Promise<void>> {
  const { POSTRIDER_TEST_KAFKA: namedKafka, POSTRIDER_TEST_DATABASE: namedDatabase } = process.env;
  const { brokers, database, close } = await startServices();
  const run = `postrider_test_${randomBytes(4).toString('hex')}`;
  process.env.POSTRIDER_TEST_KAFKA = brokers.join();
  process.env.POSTRIDER_TEST_DATABASE = database;
  process.env.POSTRIDER_TEST_RUN = run;

  return async () => {
    await close();
    if (namedKafka) await deleteTopics(brokers, run);
    if (namedDatabase) await dropDatabases(database, run);
  };
}
