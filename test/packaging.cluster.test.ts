import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT } from './support/markdown.ts';
import { followReadme } from './support/readme.ts';

const PATIENCE = 900_000;

// `npm run` puts this checkout's tools on the path and its settings in the environment, which a stranger has neither of.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^npm_(?!config_)|^npm_.*prefix$/.test(name))),
  PATH: process.env.PATH.replace(/[^:]*node_modules\/\.bin:/g, ''),
  // SQLite is compiled, not fetched from outside the registry, and without the optimiser that takes seconds.
  npm_config_build_from_source: 'true',
  CFLAGS: '-O0',
  CXXFLAGS: '-O0',
  npm_config_prefer_offline: 'true',
};

async function run(cwd: string, command: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout.trim();
}

const CONSUMER = `
import { type Message, openInbox, Publisher, type Receipt } from 'postrider/client';

const inbox = await openInbox({ file: ':memory:', handle: (message: Message) => console.log(message.recordId) });
await inbox.close();

const publisher = new Publisher({ url: 'http://127.0.0.1:8080', secret: 'unused' });
export const publish = (): Promise<Receipt> => publisher.publish('Opportunity', { fields: { Name: 'Acme' } });
// @ts-expect-error
export const mistaken = () => publisher.publish(17);
console.log(typeof publisher.publish);
`;

async function expectMainJob(bin: string) {
  const url = await followReadme(bin);
  const page = await (await fetch(url)).text();
  const assets = [...page.matchAll(/(?:src|href)="(\/console\/[^"]+)"/g)].map(([, path]) => path);
  expect(assets).toContain('/console/main.js');
  for (const path of assets) expect((await fetch(url + path)).status, path).toBe(200);
}

async function install(app: string, source: string) {
  const manifest = { type: 'module', allowScripts: { 'better-sqlite3': true } };
  writeFileSync(join(app, 'package.json'), JSON.stringify(manifest));
  await run(app, 'npm', 'install', source, '@types/node@20');
}

async function expectUsable(app: string) {
  await expectMainJob(join(app, 'node_modules/.bin'));
  expect(existsSync(join(app, 'node_modules/postrider/contracts/openapi.json'))).toBe(true);

  // Without skipLibCheck, a declaration that needs one of the server's development types is an error.
  writeFileSync(join(app, 'app.ts'), CONSUMER);
  const strictly = ['--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  await run(app, join(ROOT, 'node_modules/.bin/tsc'), ...strictly, 'app.ts');
  expect(await run(app, process.execPath, 'app.js')).toBe('function');
}

const [clone, prefix, packed, fromGit] = ['clone', 'prefix', 'packed', 'git'].map((name) =>
  mkdtempSync(join(tmpdir(), `postrider-${name}-`)),
);
afterAll(() => {
  for (const folder of [clone, prefix, packed, fromGit]) rmSync(folder, { recursive: true, force: true });
});

/** The files as they are now, committed or not, in a repository of their own. */
async function makeClone() {
  const files = await run(ROOT, 'git', 'ls-files', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\n')) if (existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(clone, file));
  await run(clone, 'git', 'init');
  await run(clone, 'git', 'add', '.');
  await run(clone, 'git', '-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'All');
}

async function installFromClone() {
  await run(clone, 'npm', 'ci');
  const tarball = (await run(clone, 'npm', 'pack', '--pack-destination', packed)).split('\n').at(-1);
  await Promise.all([
    install(packed, join(packed, tarball)),
    run(clone, 'npm', 'install', '--global', '.', '--prefix', prefix),
  ]);
}

// Each install compiles SQLite, so they go side by side.
beforeAll(async () => {
  await makeClone();
  await Promise.all([installFromClone(), install(fromGit, `git+${pathToFileURL(clone)}`)]);
}, PATIENCE);

test('installed from a clone as the README says, it runs the main job', () => expectMainJob(join(prefix, 'bin')));
test('installed from npm pack, it runs the main job and has a typed client', () => expectUsable(packed));
test('installed from a git URL, it runs the main job and has a typed client', () => expectUsable(fromGit));
