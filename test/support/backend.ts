import { randomBytes } from 'node:crypto';
import { createDatabase } from '../services/postgres.ts';

export interface BackendSettings {
  readonly kafka?: { readonly brokers: string[]; readonly topicPrefix: string };
  readonly database?: string;
}

const { POSTRIDER_TEST_RUN: run, POSTRIDER_TEST_KAFKA: brokers, POSTRIDER_TEST_DATABASE: server } = process.env;

export const isClusterRun = Boolean(run);

/** Everything that a run makes starts with the run's name, so that it can be cleared from a shared server. */
function freshName(): string {
  if (!run) throw new Error('This test needs Kafka and PostgreSQL. Run it with npm run test:cluster.');
  return `${run}_${randomBytes(4).toString('hex')}`;
}

/** The run's Kafka, with a topic prefix that nothing has used. */
export function kafkaSettings(): NonNullable<BackendSettings['kafka']> {
  return { topicPrefix: freshName(), brokers: String(brokers).split(',') };
}

/** The URL of an empty database on the run's PostgreSQL. */
export function freshDatabase(): Promise<string> {
  return createDatabase(String(server), freshName());
}

/** The hub's `kafka` and `database` settings: fresh ones under `npm run test:cluster`, and none under `npm test`. */
export async function backendSettings(): Promise<BackendSettings> {
  return isClusterRun ? { kafka: kafkaSettings(), database: await freshDatabase() } : {};
}
