import { existsSync, readFileSync } from 'node:fs';

const MILLISECONDS_A_TICK = 10;

/** Only Linux has these files. Elsewhere the figures are NaN, and the report leaves them out. */
function procFile(pid: number | undefined, name: string): string {
  const path = `/proc/${pid}/${name}`;
  return existsSync(path) ? readFileSync(path, 'utf8') : '';
}

export function peakMegabytes(pid: number | undefined): number {
  return Number(/VmHWM:\s*(\d+)/.exec(procFile(pid, 'status'))?.[1]) / 1024;
}

/** User and system time of all the process's threads. */
export function cpuMilliseconds(pid: number | undefined): number {
  const afterName = procFile(pid, 'stat').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(afterName[11]) + Number(afterName[12])) * MILLISECONDS_A_TICK;
}
