// Runs a real hub and a listener, publishes a few orders, and says what to try next.
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { Publisher } from 'postrider/client';
import { startErp } from './erp.js';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const CONFIG = fileURLToPath(new URL('postrider.yaml', import.meta.url));

/** The wanted port, or any other if that is taken. */
async function freePort(wanted) {
  const server = createServer().listen(wanted, '127.0.0.1');
  const port = await once(server, 'listening').then(
    () => server.address().port,
    () => freePort(0),
  );
  await new Promise((resolve) => server.close(resolve));
  return port;
}

const folder = mkdtempSync(join(tmpdir(), 'postrider-example-'));
const erp = await startErp(folder);
const port = await freePort(8080);
const url = `http://127.0.0.1:${port}`;
const [crmSecret, opsSecret] = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')];
const settings = { HUB_PORT: port, DATA_DIR: folder, ERP_URL: erp.url, CRM_SECRET: crmSecret, OPS_SECRET: opsSecret };
const env = { ...process.env, ...settings, POSTRIDER_URL: url, POSTRIDER_TOKEN: opsSecret };

const hub = spawn(process.execPath, [CLI, 'serve', '--config', CONFIG, '--log-level', 'error'], {
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
});
createInterface(hub.stdout).on('line', (line) => console.log(`Hub: ${JSON.parse(line).msg}`));
// A terminal sends Ctrl-C to the hub as well, and a second signal would cut its stop short.
process.on('SIGINT', () => setTimeout(() => hub.kill(), 1000).unref()).on('SIGTERM', () => hub.kill());
hub.on('exit', async (code) => {
  await erp.close();
  rmSync(folder, { recursive: true });
  process.exit(code ?? 0);
});

const postrider = async (...args) => (await promisify(execFile)(process.execPath, [CLI, ...args], { env })).stdout;

async function until(condition) {
  while (!condition(JSON.parse(await postrider('messages', 'list', '--json')).messages)) await sleep(100);
}

const crm = new Publisher({ url, secret: crmSecret });
const deal = (id, Name, Amount, OrderNumber__c, StageName = 'Closed Won') =>
  crm.publish('Opportunity', { id, fields: { Name, StageName, Amount, OrderNumber__c } });

await Promise.all([
  deal('deal-1', 'Twelve pallets of paper', 4200, 'SO-1001'),
  deal('deal-2', 'Office chairs', 1899.5, 'SO-1002'),
  deal('deal-3', 'Nuts & bolts <M8>', 310.25, 'SO-1003'),
  deal('deal-4', 'Office chairs, keyed in twice', 1899.5, 'SO-1002'),
  deal('deal-5', 'A forklift, perhaps', 28000, 'SO-1005', 'Prospecting'),
]);
await until((messages) => messages.filter(({ state }) => state === 'delivered').length === 3);
await deal('deal-6', 'Shelving', 7600, 'SO-1004');
await until((messages) => messages.some(({ code }) => code === 'fault'));

console.log(`
$ postrider messages list
${await postrider('messages', 'list')}
Three orders are delivered. deal-4 is held, as it repeats an order number. deal-6 was refused, and is being retried.

Open the console at ${url}/ and sign in with the secret ${opsSecret}

Or, in another terminal:

  export POSTRIDER_URL=${url} POSTRIDER_TOKEN=${opsSecret}
  alias postrider='node ${JSON.stringify(CLI)}'

  postrider status
  postrider trace SO-1002

  # Mend the duplicate, and its order goes by itself.
  echo '{"change": "update", "id": "deal-4", "fields": {"OrderNumber__c": "SO-1006"}}' | postrider publish Opportunity -

  # In under two minutes deal-6 is a dead letter. Then:
  postrider messages requeue --all

Ctrl-C stops the example and deletes its data.`);
