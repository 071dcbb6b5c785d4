import type { Command } from 'commander';

export function listen(_program: Command): void {}
