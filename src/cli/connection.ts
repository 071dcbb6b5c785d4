import { existsSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { localUrl, USUAL_ADDRESS } from '../config/local-url.ts';
import { parseJson } from '../model/json.ts';
import { messageOf } from '../model/problem.ts';
import { requestFor } from '../operations/request.ts';
import type { InputOf, OperationName, OutputOf } from '../operations/table.ts';
import { JSON_OPTION } from './arguments.ts';
import { configOption } from './config-file.ts';
import { CommandError, EXIT } from './exit.ts';
import type { HubTls } from './hub-tls.ts';
import { ROUTES } from './routes.ts';

const CONNECT_TIMEOUT = 10_000;

export interface ConnectionOptions {
  readonly config: string;
  readonly url?: string;
  readonly token?: string;
  readonly cert?: string;
  readonly json?: boolean;
}

/** What to do about a failure to connect, by its code. */
const ADVICE: readonly [RegExp, string][] = [
  [/^ERR_TLS_CERT_ALTNAME_INVALID$/, 'Give --url with a name that its certificate has.'],
  [
    /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)/,
    "To trust its authority, name that one's PEM file in NODE_EXTRA_CA_CERTS.",
  ],
  [/CERT/, 'Check its certificate.'],
  [/^(EPROTO|ECONNRESET)$/, 'Is it running, and is http:// or https:// the right one?'],
];

function hubUrl(text: string): string {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text.replace(/\/+$/, '');
  throw new InvalidArgumentError('It must be a URL such as http://127.0.0.1:8080.');
}

/** Adds a command that calls a running hub. */
export function hubCommand(parent: Command, nameAndArguments: string, description: string): Command {
  return parent
    .command(nameAndArguments)
    .description(description)
    .optionsGroup('Common options:')
    .option(...JSON_OPTION)
    .addOption(
      new Option('--url <url>', 'the hub (default: as the config says)').env('POSTRIDER_URL').argParser(hubUrl),
    )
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
    readonly tls?: HubTls,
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
      const advice = ADVICE.find(([codes]) => codes.test(error.code))?.[1] ?? 'Is it running?';
      // OpenSSL's own words are a dump of its error queue.
      const cause = error.code === 'EPROTO' ? 'no TLS handshake' : messageOf(error);
      throw new CommandError(`Cannot reach the hub at ${this.url} (${cause}). ${advice}`, EXIT.unreachable);
    });
    const status = body.statusCode as number;
    if (status < 300) return { body };
    const answer = await text(body);
    if (!body.headers['content-type']?.includes('problem+json'))
      throw new CommandError(`${this.url} answered ${status}, not as a hub does.`, EXIT.unreachable);
    const { code, detail } = JSON.parse(answer);
    throw new CommandError(
      detail,
      status === 503 ? EXIT.unreachable : code === 'invalid-config' ? EXIT.usage : EXIT.failed,
    );
  }

  /** Loading `fetch` would take longer than most calls do. */
  private async send({ target, body }: { target: string; body?: string }): Promise<IncomingMessage> {
    const url = new URL(this.url + target);
    const { request } = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': 'application/json' };
    const options = { method: body ? 'POST' : 'GET', headers, ...this.tls, timeout: CONNECT_TIMEOUT };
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
  const secret = (token ?? configured?.secret)?.trim();
  if (!secret) throw new CommandError(`No client in ${file} is an admin. Give a secret with --token.`, EXIT.usage);
  if (!/^[!-~]+$/.test(secret)) throw new CommandError('A secret has only ASCII characters and no spaces.', EXIT.usage);
  const certificate = url ? undefined : configured?.certificate;
  const tls = cert || certificate ? (await import('./hub-tls.ts')).hubTls(cert, certificate) : undefined;
  if (tls) {
    // Files are published with `fetch`.
    const { Agent, setGlobalDispatcher } = await import('undici');
    setGlobalDispatcher(new Agent({ connect: tls }));
  }
  return new Connection(url ?? configured?.url ?? localUrl(USUAL_ADDRESS), secret, tls);
}
