import { FormulaError } from './formula.ts';

export interface Token {
  readonly kind: 'number' | 'name' | 'symbol' | 'text' | 'end';
  /** For text, what is between the quotes, with escapes resolved. */
  readonly text: string;
  readonly position: number;
}

const TOKEN = new RegExp(
  [
    /(?<gap>\s+|\/\*.*?\*\/)/,
    /(?<number>\d+(?:\.\d+)?|\.\d+)/,
    /(?<name>[A-Za-z_$][\w$.]*)/,
    /(?<symbol>&&|\|\||[<>=!]=|<>|\/(?!\*)|[-+*^&=<>!(),])/,
    /(?<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/,
  ]
    .map((part) => part.source)
    .join('|'),
  'sy',
);

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '"': '"', "'": "'", '\\': '\\' };

/** The tokens of a formula. The last is always `end`. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let position = 0; position < source.length; position = TOKEN.lastIndex) {
    TOKEN.lastIndex = position;
    const { gap, number, name, symbol, text } = TOKEN.exec(source)?.groups ?? {};
    if (number) tokens.push({ kind: 'number', text: number, position });
    else if (name) tokens.push({ kind: 'name', text: name, position });
    else if (symbol) tokens.push({ kind: 'symbol', text: symbol, position });
    else if (text) tokens.push({ kind: 'text', text: unquote(text, position), position });
    else if (!gap) throw new FormulaError(explainStray(source.slice(position)), position);
  }
  return [...tokens, { kind: 'end', text: '', position: source.trimEnd().length }];
}

function unquote(quoted: string, position: number): string {
  return quoted.slice(1, -1).replace(/\\(.)/gsu, (sequence, letter: string, offset: number) => {
    const character = ESCAPES[letter.toLowerCase()];
    if (character) return character;
    throw new FormulaError(`${sequence} is not an escape. Write \\\\ for a backslash.`, position + 1 + offset);
  });
}

function explainStray(rest: string): string {
  const [character = ''] = rest;
  if (/[“”„‘’‚«»]/.test(character)) return `${character} is a typographic quote. Use a straight one: " or '.`;
  if (/["']/.test(character)) return `This text has no closing ${character}.`;
  if (rest.startsWith('/*')) return 'This comment has no closing */.';
  if (rest.startsWith('{!')) return 'Write the name of the field alone, without {! and }.';
  if (character === '|') return 'Write || for "or".';
  if (character === '%') return '% is not an operator. Use MOD(number, divisor).';
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0');
  return `The character ${JSON.stringify(character)} (U+${code}) has no meaning in a formula.`;
}
