import type { Query } from '@jetstreamapp/soql-parser-js';
import { messageOf } from '../../model/problem.ts';
import { printable, shown } from '../../model/values.ts';
import { SalesforceError } from '../salesforce-error.ts';

const LONGEST_QUERY = 100_000;
const FOUND = /but found:? (?:--> )?'(.*)'|EOF but found: (.*)|unexpected character: ->(.)/s;
const STRING = /'(?:[^'\\]|\\.)*'/gs;
const THREE_NOTS = /(?:\bNOT\b[\s(]*){3}/i;

export const malformedQuery = (message: string): SalesforceError =>
  new SalesforceError(400, 'MALFORMED_QUERY', message);

export const unsupported = (what: string): SalesforceError =>
  malformedQuery(
    `The hub's SOQL does not have ${printable(what.slice(0, 100))}. See docs/callbacks.md for what it has.`,
  );

/** The parser's own messages list every token that could have come instead. */
function syntaxError(error: unknown): SalesforceError {
  if (error instanceof RangeError) return malformedQuery('The query has too many conditions or parentheses.');
  const message = messageOf(error);
  const found = FOUND.exec(message)?.slice(1).join('');
  if (found === undefined) return malformedQuery(`The query cannot be read: ${printable(message.slice(0, 200))}`);
  return malformedQuery(found === '' ? 'The query ends too soon.' : `unexpected token: ${shown(found)}`);
}

export async function parseSoql(soql: string): Promise<Query> {
  if (soql.length > LONGEST_QUERY) throw malformedQuery(`A query has at most ${LONGEST_QUERY} characters.`);
  const { parseQuery } = await import('@jetstreamapp/soql-parser-js');
  let query: Query;
  try {
    query = parseQuery(soql);
  } catch (error) {
    throw syntaxError(error);
  }
  // Of three in a row the parser silently drops one, which would turn the condition round.
  if (THREE_NOTS.test(soql.replace(STRING, "''"))) throw unsupported('NOT three times in a row');
  return query;
}
