import { once } from 'node:events';
import { type Command, InvalidArgumentError } from 'commander';
import type { Message, SubscriberOptions } from '../../client/index.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { type ConnectionOptions, connect, hubCommand } from '../connection.ts';
import { CommandError } from '../exit.ts';
import { report } from '../output.ts';
import { remark } from '../remark.ts';
import { stopSignal } from '../stop-signal.ts';
import { fieldsLine } from '../views.ts';

interface Options extends ConnectionOptions {
  readonly from: SubscriberOptions['from'];
  readonly inbox?: string;
}

function start(text: string): Options['from'] {
  if (text === 'oldest' || text === '-2') return 'oldest';
  if (text === 'newest' || text === '-1') return 'newest';
  if (/^\d+$/.test(text)) return wholeNumber(text);
  throw new InvalidArgumentError('It must be oldest, newest or a replay ID.');
}

async function show(options: Options, { source: _, ...message }: Message): Promise<void> {
  const { replayId, change, object, recordId } = message;
  const subject = recordId === undefined ? object : `${change} ${object} ${recordId}`;
  report(options, message, () => [`${replayId}  ${subject}  ${fieldsLine(message)}`.trimEnd()]);
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}

async function run(name: string, options: Options): Promise<void> {
  const hub = await connect(options);
  // The hub's own API says more clearly than Bayeux what is wrong with the address, the secret or the name.
  const described = name.startsWith('/') ? undefined : await hub.call('describeChannel', { name });
  const channel = described?.kind === 'event' ? `/event/${described.name}` : (described?.name ?? name);

  const { openInbox, startSubscriber } = await import('../../client/index.ts');
  const inbox = await openInbox({ file: options.inbox ?? ':memory:', handle: (message) => show(options, message) });
  const subscriber = startSubscriber({
    url: hub.url,
    secret: hub.token,
    tls: hub.tls,
    channel,
    inbox,
    from: options.from,
    onGap: (reason) => remark(`Events may be missing: ${reason}.`),
    onError: ({ message }) => remark(`${message} Trying again.`),
  });
  const stopped = stopSignal().then(() => subscriber.close());
  try {
    await subscriber.ready;
    remark(`Following ${described?.name ?? name} at ${hub.url}`);
    await stopped;
    await inbox.drained();
  } catch (error) {
    throw new CommandError(`Cannot follow ${name}. ${(error as Error).message}`);
  } finally {
    await inbox.close();
  }
}

export function tail(program: Command): void {
  hubCommand(program, 'tail <name>', 'print the events of an object, an event type or a channel as they come')
    .option('--from <where>', 'oldest, newest, or after a replay ID', start, 'newest')
    .option('--inbox <file>', 'keep the position in this file, and go on from it next time')
    .addHelpText(
      'after',
      examples(
        'tail Opportunity',
        'tail Order_Event__e --from oldest --json',
        'tail /data/ChangeEvents --inbox tail.db',
      ),
    )
    .action(run);
}
