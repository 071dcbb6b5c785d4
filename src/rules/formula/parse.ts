import { readNumber } from '../../model/numbers.ts';
import { InvalidValue, shown } from '../../model/values.ts';
import { type Call, type Expression, MAX_DEPTH, TOO_DEEP } from './expression.ts';
import { FormulaError } from './formula.ts';
import { type Token, tokenize } from './tokens.ts';

const MAX_FORMULA_LENGTH = 10_000;

/** Loosest first, as in Salesforce's grammar. */
const LEVELS = [['||'], ['&&'], ['=', '==', '<>', '!='], ['<', '<=', '>', '>='], ['+', '-', '&'], ['^'], ['*', '/']];
const CALL_NAMES: Readonly<Record<string, string>> = { '||': 'OR', '&&': 'AND', '==': '=', '!=': '<>', '!': 'NOT' };

export function parseFormula(source: string): Expression {
  if (source.length > MAX_FORMULA_LENGTH) {
    throw new FormulaError(`The formula is longer than ${MAX_FORMULA_LENGTH} characters.`, MAX_FORMULA_LENGTH);
  }
  return new Parser(tokenize(source)).formula();
}

class Parser {
  private index = 0;
  private depth = 0;
  private readonly parenthesized = new Set<Expression>();

  constructor(private readonly tokens: readonly Token[]) {}

  formula(): Expression {
    const expression = this.binary();
    if (this.token.kind !== 'end') throw this.unexpected('an operator');
    return expression;
  }

  private binary(loosest = 0): Expression {
    let left = this.operand();
    for (;;) {
      const operator = this.token;
      const level = operator.kind === 'symbol' ? LEVELS.findIndex((symbols) => symbols.includes(operator.text)) : -1;
      if (level < loosest) return left;
      this.index++;
      left = this.join(operator, left, this.binary(level + 1));
    }
  }

  private join(operator: Token, left: Expression, right: Expression): Expression {
    const joined = call(operator, [left, right]);
    // Salesforce reads 2 * 3 ^ 2 as 36 and -2 ^ 2 as 4, where most readers expect 18 and -4.
    if (joined.name === '^' && (this.isBare(left, '*', '/', '-', '^') || this.isBare(right, '*', '/'))) {
      throw new FormulaError('Add parentheses to show what ^ applies to.', operator.position);
    }
    const isList = (joined.name === 'AND' || joined.name === 'OR') && this.isBare(left, joined.name);
    return isList && left.args.length > 0 ? { ...left, args: [...left.args, right] } : joined;
  }

  private isBare(expression: Expression, ...names: string[]): expression is Call {
    return expression.kind === 'call' && names.includes(expression.name) && !this.parenthesized.has(expression);
  }

  private operand(): Expression {
    const { token } = this;
    if (++this.depth > MAX_DEPTH) throw new FormulaError(TOO_DEEP, token.position);
    const isPrefix = token.kind === 'name' ? this.acceptBareNot() : this.accept('-', '+', '!');
    const operand = isPrefix ? call(token, [this.operand()]) : this.primary();
    this.depth--;
    return operand;
  }

  private primary(): Expression {
    if (this.accept('(')) {
      const inner = this.binary();
      if (!this.accept(')')) throw this.unexpected('an operator or )');
      this.parenthesized.add(inner);
      return inner;
    }
    const { token } = this;
    if (token.kind === 'symbol' || token.kind === 'end') throw this.unexpected('a value');
    this.index++;
    return token.kind === 'name' && this.accept('(') ? call(token, this.arguments()) : leaf(token);
  }

  private arguments(): Expression[] {
    if (this.accept(')')) return [];
    const args = [this.binary()];
    while (this.accept(',')) args.push(this.binary());
    if (!this.accept(')')) throw this.unexpected('a comma or )');
    return args;
  }

  private get token(): Token {
    return this.tokens[this.index] as Token;
  }

  private accept(...symbols: string[]): boolean {
    const found = this.token.kind === 'symbol' && symbols.includes(this.token.text);
    if (found) this.index++;
    return found;
  }

  /** Salesforce takes `NOT IsClosed` as well as `NOT(IsClosed)`. */
  private acceptBareNot(): boolean {
    const found = this.token.text.toUpperCase() === 'NOT' && this.tokens[this.index + 1]?.kind === 'name';
    if (found) this.index++;
    return found;
  }

  private unexpected(expected: string): FormulaError {
    const { kind, text, position } = this.token;
    const word = kind === 'name' ? text.toUpperCase() : '';
    if (word === 'AND' || word === 'OR') {
      return new FormulaError(`Write a ${word === 'OR' ? '||' : '&&'} b, or ${word}(a, b).`, position);
    }
    return new FormulaError(
      `Expected ${expected}, but ${kind === 'end' ? 'the formula ends' : `found ${shown(text)}`}.`,
      position,
    );
  }
}

function call({ text, position }: Token, args: readonly Expression[]): Call {
  const name = text.toUpperCase();
  return { kind: 'call', name: CALL_NAMES[name] ?? name, args, position };
}

function leaf({ kind, text, position }: Token): Expression {
  if (kind === 'text') return { kind: 'literal', type: 'text', value: text || null, position };
  if (kind === 'number') return { kind: 'literal', type: 'number', value: numberAt(text, position), position };
  const word = text.toUpperCase();
  if (word === 'NULL') return { kind: 'literal', type: 'blank', value: null, position };
  if (word === 'TRUE' || word === 'FALSE')
    return { kind: 'literal', type: 'boolean', value: word === 'TRUE', position };
  return { kind: 'field', name: text, position };
}

function numberAt(text: string, position: number): number | string {
  try {
    return readNumber(text);
  } catch (error) {
    throw error instanceof InvalidValue ? new FormulaError(`This number ${error.message}.`, position) : error;
  }
}
