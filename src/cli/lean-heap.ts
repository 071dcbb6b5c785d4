import { setFlagsFromString } from 'node:v8';

/** V8 would let garbage grow to four times what is live, which alone takes a busy process past 300 MB. */
export function keepHeapLean(): void {
  setFlagsFromString('--heap-growing-percent=60');
}
