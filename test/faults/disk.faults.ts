import { rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { violations } from '../checker/checker.ts';
import { HubNode } from '../cluster/hub-node.ts';
import { run } from '../services/run.ts';
import { orders, scratchFolder } from '../support/configs.ts';
import { Load } from '../support/load.ts';
import { PATIENCE, patiently } from './rig.ts';

/** Writes that go past a small size fail, as on a full disk. It needs no rights. */
async function sizeLimit(_folder: string, hub: HubNode) {
  const limit = (size: string) => run('prlimit', [`--pid=${hub.server.pid}`, `--fsize=${size}:`]);
  return { fill: () => limit('65536'), free: () => limit('unlimited') };
}

/** A file system that really fills up. It needs the right to mount. */
async function tmpfs(folder: string) {
  await run('mount', ['-t', 'tmpfs', '-o', 'size=128m', 'tmpfs', folder]);
  onTestFinished(async () => void (await run('umount', ['--lazy', folder])));
  const filler = join(folder, 'filler');
  const fill = () => {
    const { bavail, bsize } = statfsSync(folder);
    expect(() => writeFileSync(filler, Buffer.alloc((bavail + 1000) * bsize))).toThrow('ENOSPC');
  };
  return { fill, free: () => rmSync(filler) };
}

test('on a full disk the embedded hub refuses publishes at once, loses nothing, and recovers with no restart', async () => {
  const [hub] = await HubNode.several(1);
  const dataDir = scratchFolder();
  const disk = await (process.env.POSTRIDER_FAULTS_DISK === 'tmpfs' ? tmpfs : sizeLimit)(dataDir, hub);
  const load = new Load(Number(process.env.POSTRIDER_FAULTS_SEED ?? 1), () => [hub]);
  const listener = await load.listener(() => 0.01);
  const settings = orders(listener.url, { erp: { retry: { first: '100ms', max: '1s' } } });
  await hub.configure({ ...settings, dataDir }).server.start();

  let striking = true;
  async function publish() {
    while (striking) await load.publishBatch().then(() => load.keepPace());
  }
  async function strike() {
    await load.flowing(PATIENCE);
    for (let round = 0; round < 2; round++) {
      const { refusals } = load;
      await disk.fill();
      await patiently(async () => expect(load.refusals).toBeGreaterThan(refusals + 50));
      expect((await hub.get('/v1/status')).problems).not.toEqual([]);
      await disk.free();
      await load.flowing(PATIENCE);
    }
  }
  await Promise.all([publish(), strike().finally(() => (striking = false))]);

  await patiently(() => hub.idle());
  console.log({ events: load.published.length, publishesSentAgain: load.refusals, slowest503: load.slowestRefusal });
  expect(load.slowestRefusal).toBeGreaterThan(0);
  expect(load.slowestRefusal).toBeLessThan(5000);
  expect(violations(await load.history(hub))).toEqual([]);
  await patiently(async () => expect((await hub.get('/v1/status')).problems).toEqual([]));
});
