import type { ListenSettings } from './config.ts';

/** Where this machine reaches a hub that listens as configured. */
export function localUrl({ host, port, tls }: Omit<ListenSettings, 'proxies'>): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `${tls ? 'https' : 'http'}://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}
