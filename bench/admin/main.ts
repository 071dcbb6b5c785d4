// Times what admins and client programs do, each job through its own interface.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { number } from '../../src/model/counts.ts';
import setUpServices from '../../test/services/global-setup.ts';
import { formatFigure } from '../report.ts';
import { JOBS } from './jobs.ts';
import { SHAPES } from './shapes.ts';
import { Stage } from './stage.ts';

const { values: options } = parseArgs({
  options: {
    scale: { type: 'string', default: '1' },
    shape: { type: 'string', default: 'usual' },
    // A job needs the data that the earlier ones leave. A folder keeps that from one run to the next.
    jobs: { type: 'string', default: Object.keys(JOBS).join() },
    folder: { type: 'string' },
    cluster: { type: 'boolean', default: false },
    'cpu-prof': { type: 'string' },
  },
});

function named<T>(table: Record<string, T>, name: string): T {
  const found = table[name];
  if (!found) throw new Error(`${name} is none of ${Object.keys(table).join(', ')}`);
  return found;
}

const shape = named(SHAPES, options.shape);
const jobs = options.jobs.split(',').map((name) => named(JOBS, name));
const rows = Math.ceil(shape.rows * Number(options.scale));
const folder = options.folder ? resolve(options.folder) : mkdtempSync(join(tmpdir(), 'postrider-admin-'));
mkdirSync(folder, { recursive: true });

const tearDown = options.cluster ? await setUpServices() : undefined;
// That module reads where the services are as it loads, so it waits until they have started.
const { backendSettings } = await import('../../test/support/backend.ts');
const servers = new Map<string, object>();

async function serversFor(dataDir: string): Promise<object> {
  const settings = servers.get(dataDir) ?? (await backendSettings());
  servers.set(dataDir, settings);
  return settings;
}

console.log('| Job | Rows | ms | hub CPU ms | hub peak MB | caller peak MB |\n| --- | --: | --: | --: | --: | --: |');
try {
  for (const job of jobs) {
    const stage = await Stage.open(
      { folder, shape, rows, serversFor, profiles: options['cpu-prof'] },
      (title, figures) => console.log(`| ${[title, number(rows), ...figures.map(formatFigure)].join(' | ')} |`),
    );
    await job(stage).finally(() => stage.close());
  }
} finally {
  await tearDown?.();
  if (!options.folder) rmSync(folder, { recursive: true, force: true });
}
