import type { Command } from 'commander';

export function tail(_program: Command): void {}
