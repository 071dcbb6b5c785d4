import { existsSync } from 'node:fs';
import { Option } from 'commander';
import type { Config } from '../config/config.ts';
import { ConfigError } from '../config/config-error.ts';
import { messageOf } from '../model/problem.ts';
import { CommandError, EXIT } from './exit.ts';

export function configOption(): Option {
  return new Option('-c, --config <file>', 'the config file').env('POSTRIDER_CONFIG').default('postrider.yaml');
}

export async function readConfig(file: string): Promise<Config> {
  if (!existsSync(file))
    throw new CommandError(
      `There is no ${file}. Name one with --config, or write one with: postrider init`,
      EXIT.usage,
    );
  const { loadConfig } = await import('../config/load.ts');
  try {
    return loadConfig(file);
  } catch (error) {
    const message = error instanceof ConfigError ? error.message : `Cannot read ${file}: ${messageOf(error)}`;
    throw new CommandError(message, EXIT.usage, { cause: error });
  }
}
