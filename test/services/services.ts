import { startKafka } from './kafka.ts';
import { withAdmin } from './kafka-admin.ts';
import { queryOnce, startPostgres } from './postgres.ts';

export interface Services {
  readonly brokers: string[];
  readonly database: string;
  /** Ends the servers that were started for this, and leaves the named ones running. */
  close(): Promise<void>;
}

/** The servers named in POSTRIDER_TEST_KAFKA and POSTRIDER_TEST_DATABASE, or new ones. Both have answered. */
export async function startServices(): Promise<Services> {
  const started: { close(): Promise<void> }[] = [];
  const close = async (): Promise<void> => void (await Promise.all(started.map((server) => server.close())));
  try {
    let database = process.env.POSTRIDER_TEST_DATABASE;
    if (!database) {
      const postgres = await startPostgres();
      started.push(postgres);
      database = postgres.url;
    }
    await queryOnce(database, 'SELECT 1');

    let brokers = process.env.POSTRIDER_TEST_KAFKA ? process.env.POSTRIDER_TEST_KAFKA.split(',') : undefined;
    if (!brokers) {
      const kafka = await startKafka();
      started.push(kafka);
      brokers = kafka.brokers;
    }
    await withAdmin(brokers, (admin) => admin.describeCluster());
    return { brokers, database, close };
  } catch (error) {
    await close();
    throw error;
  }
}
