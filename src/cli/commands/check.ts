import type { Command } from 'commander';

export function check(_program: Command): void {}
