import type { Command } from 'commander';

export function sources(_program: Command): void {}
