import type { ConditionWithValueQuery, WhereClause } from '@jetstreamapp/soql-parser-js';
import type { Comparison, Test } from './comparison.ts';
import { malformedQuery } from './parse.ts';

export type Filter =
  Comparison | { readonly kind: 'AND' | 'OR' | 'NOT'; readonly parts: readonly Filter[]; readonly test: Test };

type Token = string | Comparison;

/** Conditions, operators and parentheses together. Each is tried on every record of a scan. */
const MOST_TOKENS = 1000;

/** The parser gives a chain of conditions in the order written, with a count of the parentheses round each. */
function tokensOf(where: WhereClause, compare: (condition: ConditionWithValueQuery) => Comparison): Token[] {
  const tokens: Token[] = [];
  for (let link: WhereClause | undefined = where; link; link = 'right' in link ? link.right : undefined) {
    const { left } = link;
    tokens.push(...'('.repeat(left?.openParen ?? 0));
    if (left && 'operator' in left) tokens.push(compare(left), ...')'.repeat(left.closeParen ?? 0));
    if ('operator' in link) tokens.push(link.operator.toUpperCase());
    if (tokens.length > MOST_TOKENS) {
      throw malformedQuery(
        `WHERE has more than ${MOST_TOKENS} conditions, operators and parentheses. Use IN for a list.`,
      );
    }
  }
  return tokens;
}

/** An unknown part matters only if no other decides. */
function joined(kind: 'AND' | 'OR', parts: readonly Filter[]): Filter {
  const decisive = kind === 'OR';
  const test: Test = (row) => {
    let result: boolean | undefined = !decisive;
    for (const part of parts) {
      const holds = part.test(row);
      if (holds === decisive) return decisive;
      if (holds === undefined) result = undefined;
    }
    return result;
  };
  return { kind, parts: parts.flatMap((part) => (part.kind === kind ? part.parts : part)), test };
}

function negated(part: Filter): Filter {
  const test: Test = (row) => {
    const holds = part.test(row);
    return holds === undefined ? undefined : !holds;
  };
  return { kind: 'NOT', parts: [part], test };
}

export function filterOf(where: WhereClause, compare: (condition: ConditionWithValueQuery) => Comparison): Filter {
  const tokens = tokensOf(where, compare);
  const unbalanced = (): Error => malformedQuery('The parentheses in WHERE do not match.');

  function term(): Filter {
    const token = tokens.shift();
    if (typeof token === 'object') return token;
    if (token === 'NOT') return negated(term());
    const inner = token === '(' && sequence();
    if (!inner || tokens.shift() !== ')') throw unbalanced();
    return inner;
  }

  function sequence(): Filter {
    const parts = [term()];
    const [kind] = tokens;
    if (kind !== 'AND' && kind !== 'OR') return parts[0] as Filter;
    while (tokens[0] === 'AND' || tokens[0] === 'OR') {
      if (tokens.shift() !== kind) throw malformedQuery('Use parentheses to say how AND and OR go together.');
      parts.push(term());
    }
    return joined(kind, parts);
  }

  const filter = sequence();
  if (tokens.length > 0) throw unbalanced();
  return filter;
}
