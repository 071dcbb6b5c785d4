import { existsSync, readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { localUrl, USUAL_ADDRESS } from '../config/local-url.ts';
import { parseJson } from '../model/json.ts';
import { messageOf } from '../model/problem.ts';
import { requestFor } from '../operations/request.ts';
import type { InputOf, OperationName, OutputOf } from '../operations/table.ts';
import { configOption } from './config-file.ts';
import { CommandError, EXIT } from './exit.ts';
import { ROUTES } from './routes.ts';

const CONNECT_TIMEOUT = 10_000;

export interface ConnectionOptions {
  readonly config: string;
  readonly url?: string;
  readonly token?: string;
  readonly cert?: string;
  readonly json?: boolean;
}

/** Adds a command that calls a running hub. */
export function hubCommand(parent: Command, nameAndArguments: string, description: string): Command {
  return parent
    .command(nameAndArguments)
    .description(description)
    .optionsGroup('Common options:')
    .option('--json', 'print JSON, for scripts')
    .addOption(new Option('--url <url>', 'the hub (default: as the config says)').env('POSTRIDER_URL'))
    .addOption(
      new Option('--token <secret>', "a client's secret (default: an admin's, from the config)").env('POSTRIDER_TOKEN'),
    )
    .addOption(new Option('--cert <file>', 'a PEM file with a client certificate and its key').env('POSTRIDER_CERT'))
    .addOption(configOption())
    .optionsGroup('Options:');
}

export class Connection {
  constructor(
    readonly url: string,
    readonly token: string,
    private readonly pem?: Buffer,
  ) {}

  /** Throws a `CommandError` with the hub's own words if it refuses. */
  async call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    const { body } = await this.open(name, input);
    const answer = await text(body);
    return (body.headers['content-type']?.includes('json') ? parseJson(answer) : answer) as OutputOf<Name>;
  }

  /** Like `call`, but leaves the answer unread. */
  async open<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<{ body: IncomingMessage }> {
    const body = await this.send(requestFor(ROUTES[name], input)).catch((error) => {
      const cause = error instanceof TypeError ? 'the address or the token is not valid' : messageOf(error);
      throw new CommandError(`Cannot reach the hub at ${this.url} (${cause}). Is it running?`, EXIT.unreachable);
    });
    const status = body.statusCode as number;
    if (status < 300) return { body };
    const answer = await text(body);
    const isProblem = body.headers['content-type']?.includes('problem+json');
    const detail = isProblem ? JSON.parse(answer).detail : `${this.url} answered ${status}, not as a hub does.`;
    throw new CommandError(detail, status === 503 || !isProblem ? EXIT.unreachable : EXIT.failed);
  }

  /** Loading `fetch` would take longer than most calls do. */
  private async send({ target, body }: { target: string; body?: string }): Promise<IncomingMessage> {
    const url = new URL(this.url + target);
    const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' };
    const options = { method: body ? 'POST' : 'GET', headers, cert: this.pem, key: this.pem, timeout: CONNECT_TIMEOUT };
    return new Promise((resolve, reject) => {
      const call = request(url, options, resolve).on('error', reject).end(body);
      // An audit or a large re-queue answers only when it is done, however long that takes.
      call.on('timeout', () => call.socket?.connecting && call.destroy(new Error('no connection in time')));
    });
  }
}

/** The hub that the options name. What they leave out comes from the config file. */
export async function connect({ config: file, url, token, cert }: ConnectionOptions): Promise<Connection> {
  if (!token && !existsSync(file)) {
    throw new CommandError(`There is no ${file} here. Name it with --config, or give --url and --token.`, EXIT.usage);
  }
  const needsFile = !(url && token) && existsSync(file);
  const configured = needsFile ? await (await import('./hub-address.ts')).hubAddress(file, !token) : undefined;
  const secret = token ?? configured?.secret;
  if (!secret) throw new CommandError(`No client in ${file} is an admin. Give a secret with --token.`, EXIT.usage);
  const pem = cert ? readFileSync(cert) : undefined;
  if (pem) {
    // Files are published with `fetch`.
    const { Agent, setGlobalDispatcher } = await import('undici');
    setGlobalDispatcher(new Agent({ connect: { cert: pem, key: pem } }));
  }
  return new Connection((url ?? configured?.url ?? localUrl(USUAL_ADDRESS)).replace(/\/+$/, ''), secret.trim(), pem);
}
