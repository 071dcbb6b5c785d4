import type { Command } from 'commander';

export function backup(_program: Command): void {}
