import { z } from 'zod';
import { MESSAGE_STATES } from '../messages/finder.ts';
import { resolveSearch } from '../messages/search.ts';
import { finderFor, findOutbox, type OutboxFilter, resolveSelection } from '../messages/selection.ts';
import type { Value } from '../model/values.ts';
import type { Services } from '../services/services.ts';
import type { Parked } from '../store/parked.ts';
import { type MessageView, valuesJson, viewMessages } from './message-view.ts';
import { filters } from './messages.ts';
import { operation, textStream } from './operation.ts';

const PAGE = 500;
const COLUMNS = [
  ...(['id', 'destination', 'record', 'state', 'code', 'reason', 'change', 'waitsFor'] as const),
  ...(['attempts', 'replayId', 'createdAt', 'nextAttemptAt', 'deadline'] as const),
];

function rowOf(view: MessageView, values: string): Value[] {
  const row: Value[] = COLUMNS.map((name) => view[name]);
  row.push(values);
  return row;
}

/** Each page is a read of its own, so that a slow download holds nothing in the store. */
async function* pagesOf({ db, config, clock }: Services, { outbox, filter }: OutboxFilter): AsyncGenerator<Value[][]> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const start: number = after;
    yield await db.read(async (reader) => {
      const finder = finderFor(reader, await findOutbox(reader, outbox.name), config);
      const [seqs = []] = await finder.runsOf(await finder.seqs(filter, start, PAGE));
      after = seqs.at(-1);
      const rows = await finder.load(seqs);
      const views = await viewMessages(reader, finder, rows, config, clock.now());
      return views.map((view, index) => rowOf(view, valuesJson(config, outbox, (rows[index] as Parked).message)));
    });
  }
}

async function* csvOf(hub: Services, reached: readonly OutboxFilter[]): AsyncGenerator<string> {
  const { CSV_START, csvLines } = await import('../model/csv.ts');
  yield CSV_START + csvLines([[...COLUMNS, 'fields']]);
  for (const target of reached) {
    for await (const rows of pagesOf(hub, target)) yield csvLines(rows);
  }
}

export const exportMessages = operation({
  method: 'GET',
  path: '/v1/messages.csv',
  summary: 'Export messages with their values, as CSV in which text stays text in a spreadsheet',
  access: 'admin',
  input: z.strictObject(filters),
  output: textStream,
  produces: 'text/csv',
  async run(hub, { state, ...search }) {
    const states = state ? [state] : MESSAGE_STATES;
    const selection = await resolveSearch(hub, search, states);
    return csvOf(hub, await hub.db.read((reader) => resolveSelection(reader, selection, states)));
  },
});
