import { parseJson } from '../../model/json.ts';
import type { ProblemCode } from '../../model/problem.ts';
import { requestFor } from '../../operations/request.ts';
import type { InputOf, OperationName, OutputOf } from '../../operations/table.ts';
import { CONSOLE_HEADER, SESSION_PATH } from '../protocol.ts';
import type { Session } from '../session.ts';

export type { InputOf, OutputOf, Session };
export type Status = OutputOf<'status'>;
export type Message = OutputOf<'listMessages'>['messages'][number];
export type Destination = Status['destinations'][number];

/** It has a code if the hub itself refused. */
class CallError extends Error {
  constructor(
    message: string,
    readonly code?: ProblemCode,
  ) {
    super(message);
  }
}

async function request<T>(method: string, target: string, body?: string): Promise<T> {
  const response = await fetch(target, { method, body, headers: { [CONSOLE_HEADER]: '1' } }).catch(() => {
    throw new CallError('The hub does not answer. Check that it is running, and your connection.');
  });
  const text = await response.text();
  if (response.ok) return (text && parseJson(text)) as T;
  if (!response.headers.get('content-type')?.includes('problem+json')) {
    throw new CallError(`Something between you and the hub answered ${response.status}.`);
  }
  const { detail, code } = JSON.parse(text);
  throw new CallError(detail, code);
}

export function hasCode(error: unknown, code: ProblemCode): boolean {
  return error instanceof CallError && error.code === code;
}

export const currentSession = (): Promise<Session> => request('GET', SESSION_PATH);
export const signIn = (secret: string): Promise<Session> => request('POST', SESSION_PATH, secret);

/** The admin API, as one who is signed in calls it. */
export class Api {
  constructor(
    readonly session: Session,
    private readonly onSignedOut: () => void,
  ) {}

  async call<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    const route = this.session.routes[name];
    const { target, body } = requestFor(route, input);
    return request<OutputOf<Name>>(route.method, target, body).catch((error) => {
      if (hasCode(error, 'unauthenticated')) this.onSignedOut();
      throw error;
    });
  }

  /** Where the browser can download an operation's answer. */
  href<Name extends OperationName>(name: Name, input: InputOf<Name>): string {
    return requestFor(this.session.routes[name], input).target;
  }

  async signOut(): Promise<void> {
    await request('DELETE', SESSION_PATH);
    this.onSignedOut();
  }
}
