import { randomBytes } from 'node:crypto';
import { copyFileSync, existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { freePorts } from './services/free-ports.ts';
import { startKafka } from './services/kafka.ts';
import { run } from './services/run.ts';
import { freshDatabase } from './support/backend.ts';
import { runCli, startCli } from './support/cli.ts';
import { scratchFolder } from './support/configs.ts';
import { eventually } from './support/eventually.ts';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const STANDALONE = join(ROOT, '.cache/compose/bin/docker-compose');
const SECRETS = Object.fromEntries(
  ['POSTGRES_PASSWORD', 'LISTENER_SECRET', 'CRM_SECRET', 'OPS_SECRET'].map((name) => [
    name,
    randomBytes(24).toString('hex'),
  ]),
);

/** The services as Compose itself reads them. That takes no engine. */
async function services(secrets = SECRETS) {
  const [command, ...first] = existsSync(STANDALONE) ? [STANDALONE] : ['docker', 'compose'];
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...secrets };
  const args = [...first, '--env-file', devNull, 'config', '--format', 'json'];
  return JSON.parse(await run(command, args, { cwd: ROOT, env })).services;
}

test('every service has a health check and a volume, and no port is open beyond loopback', async () => {
  const all = await services();
  expect(Object.keys(all).sort()).toEqual(['hub', 'kafka', 'listener', 'postgres']);
  for (const name in all) {
    expect(all[name].healthcheck.test[0]).toBe('CMD');
    expect(all[name].volumes[0]).toMatchObject({ type: 'volume', source: name });
    for (const port of all[name].ports ?? []) expect(port.host_ip).toBe('127.0.0.1');
  }
  expect(all.kafka.volumes[0].target).toBe(all.kafka.environment.KAFKA_LOG_DIRS);
});

test.each(Object.keys(SECRETS))('Compose refuses to start without %s', async (name) => {
  await expect(services({ ...SECRETS, [name]: '' })).rejects.toThrow(`required variable ${name} is missing a value`);
});

test("the services' settings, commands and health checks carry an order, as plain processes", async () => {
  const written = await services();
  // Only the addresses change: each name becomes loopback, and each port a free one.
  const ports = ['8080', '9000', '9092', '19092', '19093'];
  const free = await freePorts(ports.length);
  const { hub, listener, kafka } = JSON.parse(
    JSON.stringify(written, (key, value) => (key === 'ports' || key === 'source' ? undefined : value))
      .replace(/(\/\/|kafka|listener):(?=\d)/g, (_, name) => `${name === '//' ? name : ''}127.0.0.1:`)
      .replaceAll('0.0.0.0', '127.0.0.1')
      .replace(/\b\d{4,5}\b/g, (port) => String(free[ports.indexOf(port)] ?? port)),
  );
  const healthy = ({ healthcheck }) => run(process.execPath, healthcheck.test.slice(2));

  const properties = Object.entries<string>(kafka.environment)
    .map(([name, value]) => [name.replace('KAFKA_', '').replaceAll('_', '.').toLowerCase(), value])
    .filter(([name]) => name !== 'log.dirs');
  const broker = await startKafka({ properties: Object.fromEntries(properties) });
  onTestFinished(() => broker.close());

  const cwd = scratchFolder();
  const env = { ...hub.environment, DATABASE_URL: await freshDatabase() };
  copyFileSync(written.hub.volumes[1].source, join(cwd, 'postrider.yaml'));
  for (const service of [hub, listener]) await expect(healthy(service)).rejects.toThrow('ECONNREFUSED');
  const printed = startCli(listener.command, { cwd }).output;
  const serving = startCli(hub.command, { cwd, env });
  for (const service of [hub, listener]) await eventually(() => healthy(service), 60_000);

  const input = JSON.stringify({ fields: { Name: 'Pumps', StageName: 'Closed Won', OrderNumber__c: 'SO-1' } });
  const published = await fetch(`http://127.0.0.1:${env.HUB_PORT}/v1/events/Opportunity`, {
    method: 'POST',
    headers: { authorization: `Bearer ${SECRETS.CRM_SECRET}`, 'content-type': 'application/json' },
    body: input,
  });
  expect(published.ok).toBe(true);
  await eventually(() => expect(printed.stdout).toContain('OrderNumber__c="SO-1"'));
  expect((await runCli(['status'], { cwd, env })).stdout).toContain('erp');
  expect((await runCli(['backup', 'monday.backup'], { cwd, env })).stdout).toContain('with 1 record');
  expect((await serving.kill('SIGTERM')).code).toBe(0);
});
