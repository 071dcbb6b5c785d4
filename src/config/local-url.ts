import type { ListenSettings } from './config.ts';

export const USUAL_ADDRESS = { host: '127.0.0.1', port: 8080 };

/** Where this machine reaches a hub that listens as configured. */
export function localUrl({ host, port, tls }: Pick<ListenSettings, 'host' | 'port'> & { tls?: unknown }): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `${tls ? 'https' : 'http'}://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}
