import { expect, onTestFinished, test, vi } from 'vitest';
import { backendSettings, freshDatabase } from '../support/backend.ts';
import { freePorts } from './free-ports.ts';
import { queryOnce, startPostgres } from './postgres.ts';
import { startServices } from './services.ts';

test('each call gets its own topic prefix and database', async () => {
  const [first, second] = await Promise.all([backendSettings(), backendSettings()]);
  expect(first.kafka.topicPrefix).not.toBe(second.kafka.topicPrefix);
  await queryOnce(first.database, 'CREATE TABLE mine (id int)');
  await expect(queryOnce(second.database, 'SELECT * FROM mine')).rejects.toThrow('does not exist');
});

test('PostgreSQL syncs its commits', async () => {
  expect(await queryOnce(await freshDatabase(), 'SHOW fsync')).toEqual([{ fsync: 'on' }]);
});

test('a killed PostgreSQL starts again at the same address with its data', async () => {
  const { url, server, close } = await startPostgres();
  onTestFinished(close);
  await queryOnce(url, 'CREATE TABLE kept AS SELECT 1 AS id');
  await server.kill();
  await expect(queryOnce(url, 'SELECT 1')).rejects.toThrow('ECONNREFUSED');
  await server.start();
  expect(await queryOnce(url, 'SELECT id FROM kept')).toEqual([{ id: 1 }]);
});

test('a named server that does not answer is a failure', async () => {
  const [port] = await freePorts(1);
  vi.stubEnv('POSTRIDER_TEST_DATABASE', `postgres://postgres@127.0.0.1:${port}/postgres`);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(startServices()).rejects.toThrow('ECONNREFUSED');
});
