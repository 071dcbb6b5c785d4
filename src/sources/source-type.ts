import type { Channel } from '../model/channel.ts';
import type { Event } from '../model/event.ts';
import type { Loop } from '../runtime/loop.ts';
import type { Services } from '../services/services.ts';
import type { FieldMaps } from './field-map.ts';
import type { SourceIntake } from './source-intake.ts';

/** Where an upstream message was found. Within a part, later messages have higher offsets. */
export interface Place {
  /** A partition, or a channel of an org. */
  readonly part: string;
  readonly offset: number;
}

/** What an upstream message means. It may give several events, or none. */
export interface Understood {
  readonly channel: Channel;
  readonly events: readonly Event[];
  readonly reason?: undefined;
}

export interface NotUnderstood extends Place {
  readonly reason: string;
  /** The message as JSON: what an admin sees, and what `reread` gets. */
  readonly body: string;
}

export type Reading = Understood | NotUnderstood;

/** One source at work on the node that owns it. */
export interface SourceReader {
  /** Reads until the loop stops. If it throws, the reason shows in status and it is called again. */
  run(loop: Loop): Promise<void>;
  /** Reads a kept message with the config as it is now. It may be called while `run` is not, and must not call `take`. */
  reread(kept: NotUnderstood): Promise<Reading>;
  close(): void | Promise<void>;
}

export interface SourceType<Settings> {
  open(source: Settings, intake: SourceIntake, hub: Services): SourceReader;
  /** Reads up to `limit` messages, or a description of them, through `maps`. It needs no hub and changes nothing. */
  sample(source: Settings, maps: FieldMaps, limit: number): Promise<Reading[]>;
}
