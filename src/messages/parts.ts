import type { Config } from '../config/config.ts';
import type { Postbox } from '../delivery/outbox-writer.ts';
import { Problem } from '../model/problem.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Database, Reader } from '../sql/database.ts';
import { currentConfig } from '../store/configs.ts';

/** What it takes to make or change messages on request. */
export interface MessageParts {
  readonly config: Config;
  readonly db: Database;
  readonly clock: Clock;
  readonly postbox: Postbox;
}

/** Only a node with the current config knows what a new message should hold. */
export async function requireCurrentConfig(reader: Reader, { digest }: Config): Promise<void> {
  if ((await currentConfig(reader)) === digest) return;
  throw new Problem('unavailable', 'This node has an older config. Ask another, or reload this one.');
}
