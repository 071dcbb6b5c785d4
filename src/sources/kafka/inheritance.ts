import type { Channel } from '../../model/channel.ts';
import { SECOND } from '../../model/duration.ts';
import type { StoredRecord } from '../../model/record.ts';
import type { Fields } from '../../model/values.ts';
import type { SourceIntake } from '../source-intake.ts';

const PATIENCE = 5 * SECOND;

/** In a complete record an absent field is null. */
export function lastValues(channel: Channel, record: StoredRecord | undefined): Fields {
  if (!record?.deleted) return {};
  const nulls = record.incomplete ? [] : channel.fields.all.map(({ name }) => [name, null]);
  return { ...Object.fromEntries(nulls), ...record.fields };
}

/**
 * A change of key is a delete and a create, which may lie in different partitions. The create's partition waits for the
 * delete, because only then does the hub have the old record's last values.
 */
export class Inheritance {
  private readonly waitingSince = new Map<string, number>();

  constructor(
    private readonly intake: SourceIntake,
    private readonly channel: Channel,
  ) {}

  /** Gives nothing if the partition is to wait, and no values if the delete does not come. */
  async valuesOf(id: string, part: string): Promise<Fields | undefined> {
    const record = (await this.intake.records(this.channel, [id])).get(id);
    const now = performance.now();
    const mayCome = Object.entries(this.intake.positions).some(
      ([other, { lag }]) => other !== part && !this.waitingSince.has(other) && lag !== 0,
    );
    const since = (!mayCome && this.waitingSince.get(part)) || now;
    if (!record?.deleted && now - since < PATIENCE) {
      this.waitingSince.set(part, since);
      return undefined;
    }
    this.waitingSince.delete(part);
    return lastValues(this.channel, record);
  }
}
