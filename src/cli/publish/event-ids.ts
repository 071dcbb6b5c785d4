import { createHash, hash } from 'node:crypto';
import type { Channel } from '../../model/channel.ts';
import { Tally } from '../../runtime/tally.ts';

/** Bounds the memory spent on learning whether a file has several rows for one record. */
const MOST_RECORDS_COMPARED = 1_500_000;
/** 132 bits. */
const DIGEST_LENGTH = 22;

/**
 * Gives a file's rows the event IDs under which the hub drops a second run. They come from checked values, not from
 * bytes, so saving the file in another way changes none.
 */
export class EventIds {
  private readonly digest = createHash('sha256');
  private readonly contents = new Tally();
  private readonly records = new Tally();
  private namesEachRecordOnce: boolean;

  constructor(
    private readonly channel: Channel,
    private readonly label = '',
  ) {
    this.namesEachRecordOnce = channel.kind === 'object';
  }

  /**
   * Takes each row that has no event ID of its own. A record with no ID is known only by its values, and by how many
   * equal rows came before it, so it keeps its event ID when other rows are mended. Other rows get none until the
   * whole file is known: the same change in another file is a new event.
   */
  add(json: string, id: string | undefined): string | undefined {
    this.digest.update(json);
    if (this.channel.kind === 'object' && id === undefined) {
      const content = hash('sha256', this.label + json, 'base64url').slice(0, DIGEST_LENGTH);
      return `${content}-${this.contents.add(content)}`;
    }
    if (id !== undefined && this.namesEachRecordOnce && this.records.size < MOST_RECORDS_COMPARED) {
      this.namesEachRecordOnce = this.records.add(id) === 1;
    }
    return undefined;
  }

  /**
   * What the remaining rows' event IDs start with. Equal rows saved later may be meant to set records back, and with
   * one row per record it is harmless to apply them again. Applying a record's history or an event again is not.
   */
  filePrefix(savedAt: number): string {
    this.digest.update(this.label || (this.namesEachRecordOnce ? String(savedAt) : ''));
    return this.digest.digest('base64url').slice(0, DIGEST_LENGTH);
  }
}
