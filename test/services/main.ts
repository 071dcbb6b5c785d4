import { once } from 'node:events';
import { startServices } from './services.ts';

// The shell may still name the servers of an earlier run.
delete process.env.POSTRIDER_TEST_KAFKA;
delete process.env.POSTRIDER_TEST_DATABASE;

const services = await startServices();
console.log(`export POSTRIDER_TEST_KAFKA=${services.brokers.join()}`);
console.log(`export POSTRIDER_TEST_DATABASE=${services.database}`);
console.error('Kafka and PostgreSQL are running. Ctrl-C stops them and deletes their data.');

await Promise.race(['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => once(process, signal)));
await services.close();
