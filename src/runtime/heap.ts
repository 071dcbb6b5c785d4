import { setFlagsFromString } from 'node:v8';

/**
 * Suits V8's collector to a process whose data lives for one run. Call it after the imports: once a flag has changed,
 * Node's own modules are compiled afresh. `roomy` spends the memory that a process without SQLite's threads has to spare.
 */
export function tuneHeap({ roomy = false } = {}): void {
  // Garbage would grow to four times what is live, which alone takes the process past 300 MB.
  setFlagsFromString(`--heap-growing-percent=${roomy ? 100 : 60}`);
  // A run's objects would be made in the old generation, where they keep their events alive long after the run.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // SQLite's threads have a megabyte each to give back, which is not worth waking an idle process for.
  setFlagsFromString('--no-memory-reducer-for-small-heaps');
}
