import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { z } from 'zod';
import { Names } from '../model/names.ts';
import type { Config } from './config.ts';
import { ConfigError } from './config-error.ts';
import type { Destination } from './destination.ts';
import { localUrl } from './local-url.ts';
import { Resolver } from './resolver.ts';
import { configSchema } from './schema.ts';
import { resolveAlerts } from './sections/alerts.ts';
import { checkCallbacks } from './sections/callback.ts';
import { resolveChannels } from './sections/channels.ts';
import { resolveClients } from './sections/clients.ts';
import { resolveDestinations } from './sections/destinations.ts';
import { resolveKafka } from './sections/kafka.ts';
import { resolveListen } from './sections/listen.ts';
import { mixesDeletes, resolveRules } from './sections/rules.ts';
import { resolveSources } from './sections/sources.ts';
import { resolveWarehouse } from './sections/warehouse.ts';
import { parseSettings } from './settings.ts';
import { type Environment, YamlSource } from './yaml-source.ts';

type RawConfig = z.output<typeof configSchema>;

/** Throws a `ConfigError` that lists every mistake with its line. */
export function loadConfig(file: string, env: Environment = process.env): Config {
  const bytes = readFileSync(file);
  const text = bytes.toString();
  // A rule that compares with a garbled letter would never fire.
  if (!isUtf8(bytes)) {
    const line = text.slice(0, text.indexOf('\uFFFD')).split('\n').length;
    throw new ConfigError(file, [{ line, key: '', message: 'This is not UTF-8. Save the file as UTF-8.' }]);
  }
  return parseConfig(text, file, env);
}

export function parseConfig(text: string, file: string, env: Environment = {}): Config {
  const source = new YamlSource(file, text);
  const raw = parseSettings(configSchema, source.read(env) || {}, source.report);
  const config = raw && resolveConfig(raw, new Resolver(dirname(file), source.report));
  source.throwIfMistaken();
  return { ...config, file: resolve(file), digest: digestOf(raw as RawConfig) } as Config;
}

function digestOf({
  objects,
  events,
  destinations,
  rules,
  sources,
  warehouse,
  alerts,
  retention,
  organizationId,
}: RawConfig): string {
  const deciding = [objects, events, destinations, rules, sources, warehouse, alerts, retention, organizationId];
  return hash('sha256', JSON.stringify(deciding));
}

function resolveConfig(raw: RawConfig, at: Resolver): Omit<Config, 'file' | 'digest'> {
  if (raw.database && !raw.kafka) {
    at.at('database').mistake('A shared database needs a shared log. Add kafka, or remove database.');
  }
  const listen = resolveListen(raw.listen, at.at('listen'));
  const { publicUrl, organizationId, database, retention } = raw;
  const channels = resolveChannels(raw.objects, raw.events, Object.keys(raw.destinations), at);
  const clients = resolveClients(raw.clients, channels, listen, at.at('clients'));
  const kafka = raw.kafka && resolveKafka(raw.kafka, at.at('kafka'));
  const dataDir = at.fullPath(raw.dataDir);
  const declared = resolveDestinations(
    raw.destinations,
    { channels, clients, organizationId, mixesDeletes: (name) => mixesDeletes(raw.rules, name) },
    at.at('destinations'),
  );
  checkCallbacks(declared, publicUrl ?? localUrl(listen), at.at('destinations'));
  const { rules, eventDestinations } = resolveRules(raw.rules, channels, new Names(declared), at.at('rules'));
  const alerts = resolveAlerts(raw.alerts, new Names(declared), at.at('alerts'));
  return {
    listen,
    publicUrl,
    dataDir,
    organizationId,
    kafka,
    database,
    retention,
    clients,
    channels,
    destinations: new Names<Destination>([...declared, ...eventDestinations]),
    rules: [...rules, ...alerts.rules],
    sources: new Names(resolveSources(raw.sources, { channels, kafka }, at.at('sources'))),
    warehouse: raw.warehouse && resolveWarehouse(raw.warehouse, { channels, dataDir }, at.at('warehouse')),
    alerts,
  };
}
