import type { Event } from '../model/event.ts';
import { hash52 } from '../model/hash.ts';
import type { Fields } from '../model/values.ts';
import { groupBy } from '../runtime/collections.ts';
import type { Sighting } from '../store/seen-events.ts';

const PROOF_SEED = 0x5bd1e995;

/** A sum, so that the order of the fields makes no difference. */
function hashOfFields(fields: Fields | undefined, nullCounts: boolean): number {
  let sum = 0;
  for (const name in fields) {
    const value = fields[name] ?? null;
    if (value !== null || nullCounts) sum = (sum + hash52(String(value ?? ''), hash52(name) % 2 ** 31)) % 2 ** 52;
  }
  return sum;
}

function contentOf({ change, id, fields }: Event): number {
  // Only in an update does a null say more than an absent field.
  return (hash52(`${change} ${id}`) + hashOfFields(fields, change === 'update')) % 2 ** 52;
}

export function eventIdHash(event: Event): number {
  return hash52(event.eventId);
}

/** Tells a publisher's retry from a new event, by what came before under the same event ID. */
export class Repeats {
  readonly added: Sighting[] = [];
  private readonly byHash: Map<number, Sighting[]>;

  constructor(stored: readonly Sighting[]) {
    this.byHash = groupBy(stored, (sighting) => sighting.hash);
  }

  /** Remembers the event. A conflict is remembered too, so that its own retry is a plain repeat. */
  check(event: Event, replayId: number): 'new' | 'repeat' | 'conflict' {
    const hash = eventIdHash(event);
    const sighting: Sighting = { hash, proof: hash52(event.eventId, PROOF_SEED), content: contentOf(event), replayId };
    const earlier = this.byHash.get(hash) ?? [];
    const sameId = earlier.filter(({ proof }) => proof === sighting.proof);
    if (sameId.some(({ content }) => content === sighting.content)) return 'repeat';
    earlier.push(sighting);
    this.byHash.set(hash, earlier);
    this.added.push(sighting);
    return sameId.length > 0 ? 'conflict' : 'new';
  }
}
