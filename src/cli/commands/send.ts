import type { Command } from 'commander';

export function send(_program: Command): void {}
