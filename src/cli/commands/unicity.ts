import type { Command } from 'commander';

export function unicity(_program: Command): void {}
