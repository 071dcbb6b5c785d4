/** One state of one record. `n` counts the record's events, so the right order is plain to see. */
export interface Version {
  record: string;
  n: number;
}

export interface History {
  /** The events that the hub acknowledged, in the order in which one publisher sent them. */
  published: (Version & { replayId: number; key?: string | null })[];
  /** Every notification that reached the listener, in the order in which their requests started. */
  seen: (Version & { id: string; acknowledged: boolean })[];
  /** At the end, the hub's messages that are not delivered. */
  undelivered: (Version & { id: string; state: string })[];
  /** At the end, the hub's open findings on the key. */
  findings: { value: string; rows: number }[];
}

export interface Violation {
  kind: 'lost' | 'out-of-order' | 'changed-id' | 'reused-id' | 'replay-id' | 'duplicate' | 'not-drained';
  detail: string;
}

const name = ({ record, n }: Version) => `${record}#${n}`;

function* lost({ published, seen, undelivered }: History): Generator<Violation> {
  const delivered = new Set(seen.filter(({ acknowledged }) => acknowledged).map(name));
  const visible = new Set(undelivered.map(name));
  const waiting = new Set(undelivered.filter(({ state }) => state !== 'superseded').map(name));
  for (const event of published) {
    if (!delivered.has(name(event)) && !visible.has(name(event))) yield { kind: 'lost', detail: name(event) };
  }
  // Superseded is no place to hide: something must carry each record's last values.
  for (const last of new Map(published.map((event) => [event.record, name(event)])).values()) {
    if (visible.has(last) && !delivered.has(last) && !waiting.has(last))
      yield { kind: 'lost', detail: `${last}, by superseding` };
  }
}

function* order({ seen }: History): Generator<Violation> {
  const newest = new Map<string, number>();
  for (const notification of seen) {
    const before = newest.get(notification.record) ?? 0;
    if (notification.n < before) yield { kind: 'out-of-order', detail: `${name(notification)} after #${before}` };
    newest.set(notification.record, Math.max(before, notification.n));
  }
}

function* notificationIds({ seen, undelivered }: History): Generator<Violation> {
  const superseded = new Set(undelivered.filter(({ state }) => state === 'superseded').map(({ id }) => id));
  const ids = new Map<string, string>();
  const contents = new Map<string, string>();
  for (const notification of seen) {
    const { id } = notification;
    const content = name(notification);
    if ((contents.get(id) ?? content) !== content)
      yield { kind: 'reused-id', detail: `${id} for ${contents.get(id)} and ${content}` };
    contents.set(id, content);
    // A refresh may send the same values again, in place of a message that it supersedes.
    if (superseded.has(id)) continue;
    if ((ids.get(content) ?? id) !== id)
      yield { kind: 'changed-id', detail: `${content} as ${ids.get(content)} and ${id}` };
    ids.set(content, id);
  }
}

function* replayIds({ published }: History): Generator<Violation> {
  for (const [index, { replayId }] of published.entries()) {
    const before = published[index - 1]?.replayId ?? 0;
    if (replayId <= before) yield { kind: 'replay-id', detail: `${replayId} after ${before}` };
  }
}

function* duplicates({ published, findings, undelivered }: History): Generator<Violation> {
  const keys = new Map(published.map(({ record, key }) => [record, key]));
  const holders = new Map<string, number>();
  for (const key of keys.values()) if (key) holders.set(key, (holders.get(key) ?? 0) + 1);
  const reported = new Map(findings.map(({ value, rows }) => [value, rows]));
  for (const value of new Set([...holders.keys(), ...reported.keys()])) {
    const rows = holders.get(value) ?? 0;
    if (reported.get(value) !== (rows > 1 ? rows : undefined)) {
      yield {
        kind: 'duplicate',
        detail: `${rows} records have ${value}, and the hub reports ${reported.get(value) ?? 'none'}`,
      };
    }
  }
  for (const message of undelivered) {
    const shared = (holders.get(keys.get(message.record) ?? '') ?? 0) > 1;
    if (message.state === 'held' && !shared)
      yield { kind: 'duplicate', detail: `${name(message)} is held for nothing` };
  }
}

function* drained({ undelivered }: History): Generator<Violation> {
  for (const message of undelivered) {
    if (message.state === 'pending' || message.state === 'dead')
      yield { kind: 'not-drained', detail: `${name(message)} is ${message.state}` };
  }
}

/** Judges a run whose faults have ended, and whose dead letters have been re-queued. */
export function violations(history: History): Violation[] {
  return [lost, order, notificationIds, replayIds, duplicates, drained].flatMap((check) => [...check(history)]);
}

/** How many times a listener acknowledged a notification that it had acknowledged before. */
export function repeats({ seen }: Pick<History, 'seen'>): number {
  const ids = seen.filter(({ acknowledged }) => acknowledged).map(({ id }) => id);
  return ids.length - new Set(ids).size;
}
