import type { Command } from 'commander';
import type { OutputOf } from '../../operations/table.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { EXIT } from '../exit.ts';
import { details, part, report } from '../output.ts';
import { eventTable, messageTable, setAsideTable } from '../views.ts';

function describe({
  object,
  id,
  state,
  fields,
  events,
  setAside,
  messages,
}: OutputOf<'traceRecord'>['records'][number]): string[] {
  return [
    `${object} ${id}${state ? ` (${state})` : ''}`,
    ...details(fields ?? {}).map((line) => `  ${line}`),
    ...part('Events', events.length, eventTable(events)),
    ...part('Set aside', setAside.length, setAsideTable(setAside)),
    ...part(
      'Messages',
      1,
      messages.length > 0 ? messageTable(messages) : ['None: no rule fired, or they are past retention.'],
    ),
  ];
}

export function trace(program: Command): void {
  hubCommand(
    program,
    'trace <record>',
    "follow a record, by its ID or a key's value, from its events to where each message ended",
  )
    .option('--object <name>', 'look only in this object or event type')
    .option('--limit <count>', 'how many of its newest events and messages to show', wholeNumber, 50)
    .addHelpText('after', examples('trace 0065g00000XyZabAAF', 'trace SO-1042 --object Opportunity'))
    .action(async (record: string, options: ConnectionOptions & { object?: string; limit: number }) => {
      const { object, limit } = options;
      const result = await (await connect(options)).call('traceRecord', { record, object, limit });
      report(options, result, ({ records }) =>
        records.length === 0
          ? [`No record has the ID or key ${record}.`]
          : records.flatMap((found) => ['', ...describe(found)]).slice(1),
      );
      if (result.records.length === 0) process.exitCode = EXIT.failed;
    });
}
