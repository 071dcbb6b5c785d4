import { existsSync, readFileSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { localUrl } from '../config/local-url.ts';
import { parseJson } from '../model/json.ts';
import { messageOf } from '../model/problem.ts';
import { requestFor } from '../operations/request.ts';
import type { InputOf, OperationName, OutputOf } from '../operations/table.ts';
import { configOption, readConfig } from './config-file.ts';
import { CommandError, EXIT } from './exit.ts';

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
  ) {}

  /** Throws a `CommandError` with the hub's own words if it refuses. */
  async call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    const response = await this.open(name, input);
    const text = await response.text();
    return (response.headers.get('content-type')?.includes('json') ? parseJson(text) : text) as OutputOf<Name>;
  }

  /** Like `call`, but leaves the answer unread. */
  async open<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<Response> {
    const { target, body } = requestFor((await import('../operations/table.ts')).OPERATIONS[name], input);
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' };
    const response = await fetch(this.url + target, { method: body ? 'POST' : 'GET', headers, body }).catch(
      (error: Error) => {
        const cause = messageOf(error.cause ?? 'the address or the token is not valid');
        throw new CommandError(`Cannot reach the hub at ${this.url} (${cause}). Is it running?`, EXIT.unreachable);
      },
    );
    if (response.ok) return response;
    const text = await response.text();
    const isProblem = response.headers.get('content-type')?.includes('problem+json');
    const detail = isProblem ? JSON.parse(text).detail : `${this.url} answered ${response.status}, not as a hub does.`;
    throw new CommandError(detail, response.status === 503 || !isProblem ? EXIT.unreachable : EXIT.failed);
  }
}

/** The hub that the options name. What they leave out comes from the config file. */
export async function connect({ config: file, url, token, cert }: ConnectionOptions): Promise<Connection> {
  if (!token && !existsSync(file)) {
    throw new CommandError(`There is no ${file} here. Name it with --config, or give --url and --token.`, EXIT.usage);
  }
  const config = (url && token) || !existsSync(file) ? undefined : await readConfig(file);
  const secret = token ?? config?.clients.find((client) => client.admin)?.secret;
  if (!secret) throw new CommandError(`No client in ${file} is an admin. Give a secret with --token.`, EXIT.usage);
  const pem = cert && readFileSync(cert);
  // An audit or a large re-queue answers only when it is done, however long that takes.
  const { Agent, setGlobalDispatcher } = await import('undici');
  setGlobalDispatcher(new Agent({ headersTimeout: 0, connect: { cert: pem, key: pem } }));
  return new Connection(
    (url ?? localUrl(config?.listen ?? { host: '127.0.0.1', port: 8080 })).replace(/\/+$/, ''),
    secret,
  );
}
