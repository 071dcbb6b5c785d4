import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import { isPlainObject } from '../model/values.ts';
import { ConfigError, type Mistake, type Path, type Report } from './config-error.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** It matches the shell's `${NAME:-default}` too, which as plain text would make a secret that anyone can read. */
const VARIABLE = /\$(\$?)\{(\w+)(:?[-?][^}]*)?\}/g;

const SYNTAX_HINTS: Record<string, string> = {
  TAB_AS_INDENT: 'Indent with spaces.',
  DUPLICATE_KEY: 'Remove or rename one of them.',
};
const MARK_HINTS = {
  '!': 'YAML reads a leading ! as a tag. Put single quotes round the value.',
  '*': 'No anchor above has this name. If the * starts a value, put single quotes round it.',
};
const QUOTING_HINT = 'Check the indent, and put single quotes round a value that has any of " : { } # ! & in it.';
/** Room for one anchor in thousands of entries, but not for aliases that multiply each other. */
const MOST_ALIASES = 10_000;

/** A YAML file that knows the line of each of its keys, and gathers the mistakes found in it. */
export class YamlSource {
  private readonly lines = new LineCounter();
  private readonly document: Document;
  private readonly mistakes: Mistake[] = [];
  private content: unknown;

  constructor(
    private readonly file: string,
    text: string,
  ) {
    // In the failsafe schema every value is text, so a secret such as 0123 or a formula such as 1.10 stays as typed.
    // A pretty error would quote the file, secrets and all.
    this.document = parseDocument(text, {
      schema: 'failsafe',
      merge: true,
      prettyErrors: false,
      lineCounter: this.lines,
    });
    // Later syntax errors mostly follow from the first.
    const [error] = this.document.errors;
    if (!error) this.checkMarks();
    else if (error.code === 'MULTIPLE_DOCS')
      this.reportAt(error.pos[0], 'A second document starts here. Remove the ---.');
    else this.reportAt(error.pos[0], `${error.message}. ${SYNTAX_HINTS[error.code] ?? QUOTING_HINT}`);
    this.throwIfMistaken();
  }

  /** The content or a part of it. `${NAME}` is read after parsing, so that a value is never taken for YAML. */
  read(env: Environment, at: Path = []): unknown {
    const expand = (value: unknown, path: Path): unknown => {
      if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index]));
      if (isPlainObject(value)) {
        return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key])]));
      }
      return String(value ?? '').replace(VARIABLE, (whole, escaped: string, name: string, fallback?: string) => {
        if (escaped) return whole.slice(1);
        if (fallback) this.report(path, `A variable takes no default or message. Write \${${name}} alone.`);
        else if (!env[name]) this.report(path, `The environment variable ${name} is not set, or is empty.`);
        return env[name] ?? '';
      });
    };
    const content = expand(this.unexpanded(at), at);
    this.throwIfMistaken();
    return content;
  }

  keysAt(path: Path): string[] {
    return Object.keys(this.unexpanded(path) ?? {});
  }

  readonly report: Report = (path, message) => {
    const key = path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${part}`)).join('');
    this.mistakes.push({ line: this.lineOf(path), key: key.slice(1), message });
  };

  throwIfMistaken(): void {
    if (this.mistakes.length === 0) return;
    throw new ConfigError(
      this.file,
      this.mistakes.toSorted((a, b) => a.line - b.line),
    );
  }

  private reportAt(offset: number, message: string): void {
    this.mistakes.push({ line: this.lines.linePos(offset).line, key: '', message });
  }

  /** YAML takes the start of `!ISBLANK(Name) && Amount > 5` for a tag and an anchor, and would leave `Amount > 5`. */
  private checkMarks(): void {
    const anchors = new Set<string | undefined>();
    visit(this.document, {
      Node: (_, node) => {
        const mark = isAlias(node) ? !anchors.has(node.source) && '*' : node.tag && '!';
        if (mark) this.reportAt(node.range?.[0] ?? 0, MARK_HINTS[mark]);
        if (!isAlias(node)) anchors.add(node.anchor);
      },
    });
  }

  private unexpanded(path: Path): unknown {
    this.content ??= this.document.toJS({ maxAliasCount: MOST_ALIASES });
    return path.reduce<unknown>((value, key) => (isPlainObject(value) ? value[key] : undefined), this.content);
  }

  /** The line of the deepest part of the path that is in the file. */
  private lineOf(path: Path): number {
    let node: unknown = this.document.contents;
    let offset = 0;
    for (const part of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === part) : undefined;
      node = isSeq(node) ? node.items[Number(part)] : pair?.value;
      const marker = pair?.key ?? node;
      if (!isNode(marker)) break;
      offset = marker.range?.[0] ?? offset;
    }
    return Math.max(1, this.lines.linePos(offset).line);
  }
}
