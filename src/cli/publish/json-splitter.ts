import { shown } from '../../model/values.ts';
import { MAX_ROW_CHARACTERS, UnreadableFile } from './row.ts';

export interface Piece {
  readonly line: number;
  readonly text: string;
}

/** Cuts text into pieces that should each be one JSON value, without parsing them. */
interface Splitter {
  /** Throws `UnreadableFile`, after giving the pieces that came before the fault. */
  push(chunk: string): Iterable<Piece>;
  end(): Iterable<Piece>;
}

function expectShort(text: string, line: number): void {
  if (text.length > MAX_ROW_CHARACTERS) throw new UnreadableFile('This row is too long, or it never closes.', line);
}

/** NDJSON, in which a broken line does no harm to the next. */
export class LineSplitter implements Splitter {
  private line = 1;
  private rest = '';

  *push(chunk: string): Iterable<Piece> {
    const lines = chunk.split('\n');
    lines[0] = this.rest + lines[0];
    this.rest = lines.pop() as string;
    for (const text of lines) {
      const line = this.line++;
      if (text.trim()) yield { line, text };
    }
    expectShort(this.rest, this.line);
  }

  end(): Iterable<Piece> {
    return this.push('\n');
  }
}

/** Objects laid out in any way, in lists or one after another. */
export class ObjectSplitter implements Splitter {
  private line = 1;
  private inList = false;
  /** The open object: where it began, its text from earlier chunks, and where in it the scan is. */
  private firstLine = 1;
  private rest = '';
  private depth = 0;
  private inText = false;
  private escaped = false;

  *push(chunk: string): Iterable<Piece> {
    let start = 0;
    for (let index = 0; index < chunk.length; index++) {
      const character = chunk[index] as string;
      if (character === '\n') this.line++;
      if (this.depth === 0) {
        this.between(character);
        start = index;
      } else if (this.closes(character)) {
        yield { line: this.firstLine, text: this.rest + chunk.slice(start, index + 1) };
        this.rest = '';
      }
    }
    if (this.depth > 0) this.rest += chunk.slice(start);
    expectShort(this.rest, this.firstLine);
  }

  end(): Iterable<Piece> {
    if (this.depth > 0) throw new UnreadableFile('This row never closes. Was the file cut short?', this.firstLine);
    if (this.inList) throw new UnreadableFile('The list has no closing ]. Was the file cut short?', this.line);
    return [];
  }

  private between(character: string): void {
    if (character === '{') {
      this.depth = 1;
      this.firstLine = this.line;
    } else if (character === (this.inList ? ']' : '[')) this.inList = !this.inList;
    else if (!', \t\r\n'.includes(character)) {
      throw new UnreadableFile(`Expected a JSON object, but found ${shown(character)}.`, this.line);
    }
  }

  private closes(character: string): boolean {
    if (this.escaped) this.escaped = false;
    else if (character === '"') this.inText = !this.inText;
    else if (this.inText) this.escaped = character === '\\';
    else if (character === '{') this.depth++;
    else if (character === '}') this.depth--;
    return this.depth === 0;
  }
}
