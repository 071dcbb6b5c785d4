import { once } from 'node:events';
import type { Message } from '../client/index.ts';

// What the commands that print messages until they are stopped have in common.

export function fieldsLine({ fields }: Pick<Message, 'fields'>): string {
  return Object.entries(fields)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(' ');
}

export function interrupted(): Promise<unknown> {
  return Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
}
