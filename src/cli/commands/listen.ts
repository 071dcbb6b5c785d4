import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ListenerOptions, Message, Refusal } from '../../client/index.ts';
import { counted } from '../../model/counts.ts';
import { examples, wholeNumber } from '../arguments.ts';
import { CommandError, EXIT } from '../exit.ts';
import { report } from '../output.ts';
import { remark } from '../remark.ts';
import { stopSignal } from '../stop-signal.ts';
import { fieldsLine } from '../views.ts';
import { readWsdlFile } from '../wsdl-file.ts';

interface Options {
  readonly port: number;
  readonly host: string;
  readonly secret?: string;
  readonly wsdl?: string;
  readonly inbox?: string;
  readonly json?: boolean;
  readonly fail?: string;
  readonly first?: number;
  readonly match?: string;
}

function failureMode(text: string): string {
  if (/^(nack|fault|hang|[3-5]\d\d)$/.test(text)) return text;
  throw new InvalidArgumentError('It must be nack, fault, hang or an HTTP status from 300 to 599.');
}

function portNumber(text: string): number {
  if (wholeNumber(text) > 65535) throw new InvalidArgumentError('It must be at most 65535.');
  return Number(text);
}

function refusalOf(mode: string): Refusal | Promise<never> {
  if (mode === 'hang') return new Promise(() => {});
  if (mode === 'fault') return { fault: 'The listener was told to fail.' };
  return mode === 'nack' ? mode : { status: Number(mode) };
}

function screenOf({ fail, first = Number.POSITIVE_INFINITY, match }: Options): ListenerOptions['screen'] {
  if (!fail) return undefined;
  const matches = ({ id, recordId, fields }: Message): boolean =>
    match === undefined ||
    [id, recordId, ...Object.values(fields)].some((value) => String(value ?? '').includes(match));
  let failed = 0;
  return (messages) => {
    const culprit = messages.find(matches);
    if (!culprit || failed++ >= first) return undefined;
    remark(
      `Failed a request of ${counted(messages.length, 'message')} (${fail}), with ${culprit.object} ${culprit.recordId}.`,
    );
    return refusalOf(fail);
  };
}

function show(options: Options, { sender, source, ...message }: Message): void {
  const { id, object, recordId } = message;
  // The session ID is a credential, and stays out of the output.
  const printed = { ...message, organizationId: sender?.organizationId, actionId: sender?.actionId };
  report(options, printed, () => [`${id}  ${object} ${recordId ?? '-'}  ${fieldsLine(message)}`]);
}

async function run(options: Options): Promise<void> {
  const { port, host, secret = false } = options;
  const wsdl = options.wsdl && readWsdlFile(options.wsdl);
  const { openInbox, startListener } = await import('../../client/index.ts');
  const inbox = await openInbox({
    file: options.inbox ?? ':memory:',
    handle: (message) => show(options, message),
    onDrop: ({ id }, why) =>
      remark(`Dropped ${id}: ${why === 'repeat' ? 'a repeat' : 'older than one already taken'}.`),
  });
  const listener = await startListener({ inbox, port, host, secret, wsdl, screen: screenOf(options) }).catch(
    (error) => {
      const inUse = error.code === 'EADDRINUSE';
      throw new CommandError(inUse ? `Port ${port} is in use. Choose another with --port.` : error.message, EXIT.usage);
    },
  );
  const stopping = stopSignal();
  remark(`Listening for outbound messages on ${listener.url}`);
  await stopping;
  await listener.close();
  await inbox.drained();
  await inbox.close();
}

export function listen(program: Command): void {
  program
    .command('listen')
    .description('run a listener that prints the outbound messages it gets')
    .option('-p, --port <port>', 'the port, or 0 for a free one', portNumber, 9000)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--secret <secret>', 'take only requests whose URL has this as its password or as ?secret=')
    .option('--wsdl <file>', "the destination's WSDL, to read numbers and booleans as such")
    .option('--inbox <file>', 'keep the queue in this file (default: in memory)')
    .option('--json', 'print a line of JSON for each message')
    .optionsGroup('Failing on purpose:')
    .addOption(
      new Option('--fail [how]', 'fail requests with nack, fault, hang or an HTTP status')
        .preset('nack')
        .argParser(failureMode),
    )
    .addOption(
      new Option('--first <count>', 'fail only so many requests').argParser(wholeNumber).implies({ fail: 'nack' }),
    )
    .addOption(
      new Option('--match <text>', 'fail only requests with this text in a value or an ID').implies({ fail: 'nack' }),
    )
    .addHelpText(
      'after',
      examples('listen --port 9000', 'listen --fail 503 --first 3', 'listen --fail fault --match SO-1042'),
    )
    .action(run);
}
