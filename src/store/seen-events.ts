import type { Insert, Reader, Transaction } from '../sql/database.ts';
import { lookUp, sql } from '../sql/sql.ts';
import type { ChannelRow } from './channels.ts';
import type { DeferredIndex } from './deferred-index.ts';
import { deferredRows, type IndexPart } from './deferred-rows.ts';

/** A supplied event ID and what came under it. `hash` finds the ID, and `proof`, a second hash, confirms it. */
export interface Sighting {
  readonly hash: number;
  readonly proof: number;
  readonly content: number;
  readonly replayId: number;
}

export const SIGHTINGS_A_SWEEP = 10_000;

const SEEN_EVENTS: Insert = {
  table: 'seen_events',
  columns: { channel: 'bigint', hash: 'bigint', content: 'bigint', proof: 'bigint', replay_id: 'bigint' },
  onConflict: '(channel, hash, content) DO UPDATE SET proof = excluded.proof, replay_id = excluded.replay_id',
};

export function sightingsOf(channel: number): IndexPart {
  return { into: SEEN_EVENTS, owner: channel };
}

function indexedSightings(reader: Reader, channel: number, hashes: readonly number[]): Promise<Sighting[]> {
  return reader.query(sql`
    SELECT hash, proof, content, replay_id AS "replayId"
    FROM ${lookUp('seen_events', hashes, sql`channel = ${channel} AND hash = wanted`)}
    WHERE replay_id > (SELECT trimmed_to FROM channels WHERE id = ${channel})`);
}

export async function loadSightings(
  reader: Reader,
  channel: ChannelRow,
  hashes: readonly number[],
): Promise<Sighting[]> {
  const [indexed, deferred] = await Promise.all([
    indexedSightings(reader, channel.id, hashes),
    deferredRows(reader, sightingsOf(channel.id), hashes),
  ]);
  const waiting = deferred.map(([hash, content, proof, replayId]) => ({ hash, content, proof, replayId }) as Sighting);
  return [...indexed, ...waiting.filter(({ replayId }) => replayId > channel.trimmedTo)];
}

/** Like `loadSightings`, for the channel's subscriber, which may then add to them. */
export function takeSightings(tx: Transaction, index: DeferredIndex, hashes: readonly number[]): Promise<Sighting[]> {
  return index.find(tx, hashes, (likely) => indexedSightings(tx, index.part.owner, likely));
}

export function saveSightings(tx: Transaction, index: DeferredIndex, sightings: readonly Sighting[]): void {
  index.add(
    tx,
    sightings.map(({ hash, content, proof, replayId }) => [hash, content, proof, replayId]),
  );
}

/**
 * Removes the sightings past retention from the next stretch of hashes, and gives where to go on, or nothing at the
 * end. A sweep spares every event a second index write.
 */
export async function sweepSightings(tx: Transaction, channel: ChannelRow, from: number): Promise<number | undefined> {
  const [next] = await tx.query<{ hash: number }>(
    sql`SELECT hash FROM seen_events WHERE channel = ${channel.id} AND hash > ${from} ORDER BY hash LIMIT 1 OFFSET ${SIGHTINGS_A_SWEEP}`,
  );
  tx.run(sql`
    DELETE FROM seen_events
    WHERE channel = ${channel.id} AND hash BETWEEN ${from} AND ${next?.hash ?? Number.MAX_SAFE_INTEGER}
      AND replay_id <= ${channel.trimmedTo}`);
  return next?.hash;
}
