import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePorts } from './free-ports.ts';
import { run } from './run.ts';
import { ServerProcess } from './server-process.ts';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const CACHE = here('../../.cache/python');
const REQUIREMENTS = here('snowflake-emulator.requirements.txt');
const env = { ...process.env, SNOWFLAKE_DISABLE_PLATFORM_DETECTION: 'true' };

/** Makes a Python environment with fakesnow, once, and gives its interpreter. */
async function install(): Promise<string> {
  const hash = createHash('sha256').update(await readFile(REQUIREMENTS));
  const folder = join(CACHE, hash.digest('hex').slice(0, 16));
  if (!existsSync(folder)) {
    await mkdir(CACHE, { recursive: true });
    const partial = await mkdtemp(`${folder}-`);
    try {
      await run('python3', ['-m', 'venv', partial], { env });
      await run(join(partial, 'bin/python'), ['-m', 'pip', 'install', '--quiet', '-r', REQUIREMENTS], { env });
      await rename(partial, folder).catch((error) => existsSync(folder) || Promise.reject(error));
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }
  return join(folder, 'bin/python');
}

/** Starts the fakesnow emulator on loopback. It keeps its tables in memory, and accepts any sign-in. */
export async function startSnowflakeEmulator(): Promise<{
  url: string;
  server: ServerProcess;
  close(): Promise<void>;
}> {
  const command = await install();
  const [port] = await freePorts(1);
  const folder = await mkdtemp(join(tmpdir(), 'postrider-snowflake-'));
  const server = new ServerProcess({
    command,
    args: [here('snowflake-emulator.py'), String(port)],
    options: { env, cwd: folder },
    log: join(folder, 'log'),
    isReady: (output) => output.includes('Uvicorn running'),
  });
  await server.start();
  const close = (): Promise<void> => server.kill().then(() => rm(folder, { recursive: true, force: true }));
  return { url: `http://127.0.0.1:${port}`, server, close };
}
