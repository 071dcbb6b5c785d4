import type { Channel } from '../model/channel.ts';
import type { Milliseconds } from '../model/duration.ts';
import type { Names } from '../model/names.ts';
import type { Rule } from '../rules/rule.ts';
import type { Destination } from './destination.ts';
import type { AlertSettings } from './sections/alerts.ts';
import type { Source } from './sections/sources.ts';
import type { WarehouseSettings } from './sections/warehouse.ts';

/** `postrider.yaml`, checked, with its defaults filled in, its names resolved and its files read. */
export interface Config {
  /** The file that it was read from. */
  readonly file: string;
  /** Equal on nodes that decide alike, whatever their own address and folder. */
  readonly digest: string;
  readonly listen: ListenSettings;
  readonly publicUrl?: string;
  readonly dataDir: string;
  readonly organizationId: string;
  readonly kafka?: KafkaSettings;
  readonly database?: string;
  readonly retention: { readonly events: Milliseconds; readonly messages: Milliseconds };
  readonly clients: readonly Client[];
  readonly channels: Names<Channel>;
  readonly destinations: Names<Destination>;
  readonly rules: readonly Rule[];
  readonly sources: Names<Source>;
  readonly warehouse?: WarehouseSettings;
  readonly alerts: AlertSettings;
}

/** PEM text. */
export interface TlsFiles {
  readonly ca?: string;
  readonly cert?: string;
  readonly key?: string;
}

export interface ListenSettings {
  readonly host: string;
  readonly port: number;
  /** With `ca`, every caller needs a certificate that it has signed. */
  readonly tls?: TlsFiles;
  /** The addresses whose X-Forwarded-For is believed. */
  readonly proxies: readonly string[];
}

export interface KafkaSettings {
  readonly brokers: readonly string[];
  readonly topicPrefix: string;
  readonly tls?: TlsFiles;
  readonly sasl?: {
    readonly mechanism: 'plain' | 'scram-sha-256' | 'scram-sha-512';
    readonly username: string;
    readonly password: string;
  };
}

export interface Client {
  readonly name: string;
  readonly secret: string;
  readonly admin: boolean;
  /** May see all that an admin sees, and change nothing. */
  readonly readOnly: boolean;
  /** The addresses from which it may call. Any, if absent. */
  readonly allow?: readonly string[];
  /** The name that its TLS certificate must have. */
  readonly certificate?: string;
  readonly publish: ReadonlySet<string>;
  readonly subscribe: ReadonlySet<string>;
}
