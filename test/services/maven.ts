import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './run.ts';

const CACHE = fileURLToPath(new URL('../../.cache/jars', import.meta.url));

/** Fetches the dependencies of a Maven project, once, and gives their class path. */
export async function installJars(pom: URL): Promise<string> {
  const hash = createHash('sha256').update(await readFile(pom));
  const folder = join(CACHE, hash.digest('hex').slice(0, 16));
  if (!existsSync(folder)) {
    await mkdir(CACHE, { recursive: true });
    // The folder gets its name only when it is whole, so a broken download is never taken for an install.
    const partial = await mkdtemp(`${folder}-`);
    try {
      const goal = ['dependency:copy-dependencies', `-DoutputDirectory=${partial}`];
      await run('mvn', ['--batch-mode', '--quiet', '--file', fileURLToPath(pom), ...goal]);
      await rename(partial, folder);
    } catch (error) {
      if (!existsSync(folder)) throw error;
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }
  return join(folder, '*');
}
