import { isPlainObject } from '../../model/values.ts';
import { jsonOf, textOf } from './message.ts';

/** Kafka Connect's description of a value. It is outside input, so any member may be anything. */
export type Schema = Readonly<Record<string, unknown>>;

export interface Described {
  readonly schema?: Schema;
  readonly payload: unknown;
}

const SCHEMA_START = Buffer.from('{"schema":{');
const PAYLOAD_START = Buffer.from('},"payload":');
const SOURCE_START = ',"source":{';
const CLOSING_BRACE = 0x7d;

const fieldSchemas = new WeakMap<Schema, ReadonlyMap<unknown, Schema>>();

/** The schema of one of a struct's fields. */
export function fieldSchema(struct: Schema | undefined, name: string): Schema | undefined {
  if (!struct) return undefined;
  let fields = fieldSchemas.get(struct);
  if (!fields) {
    const listed = Array.isArray(struct.fields) ? struct.fields.filter(isPlainObject) : [];
    fields = new Map(listed.map((field) => [field.field, field]));
    fieldSchemas.set(struct, fields);
  }
  return fields.get(name);
}

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

/** The times that follow the rows in Debezium's envelope are too long for a double. Only the rows need every digit. */
function parseEnvelope(text: string, what: string): unknown {
  const cut = text.lastIndexOf(SOURCE_START);
  const parsed = attempt(() => {
    const rest = cut > 0 && JSON.parse(`{${text.slice(cut + 1)}`);
    if (!rest || 'after' in rest || 'before' in rest) return undefined;
    return Object.assign(rest, jsonOf(`${text.slice(0, cut)}}`, what));
  });
  return parsed ?? jsonOf(text, what);
}

/** Reads what Kafka Connect's JSON converter writes, with or without schemas. */
export class ConnectJson {
  /** A schema is most of each message and seldom changes, so it is parsed once. */
  private last?: { readonly prefix: Buffer; readonly schema: Schema };

  constructor(private readonly what: string) {}

  read(bytes: Buffer): Described {
    const described = attempt(() => this.readAfterSchema(bytes));
    if (described) return described;
    const whole = parseEnvelope(textOf(bytes, this.what), this.what);
    if (!isPlainObject(whole) || !('schema' in whole && 'payload' in whole)) return { payload: whole };
    if (isPlainObject(whole.schema)) return { schema: whole.schema, payload: whole.payload };
    return { payload: whole.schema === null ? whole.payload : whole };
  }

  private readAfterSchema(bytes: Buffer): Described | undefined {
    const startsWith = (prefix: Buffer): boolean => prefix.equals(bytes.subarray(0, prefix.length));
    if (bytes.at(-1) !== CLOSING_BRACE) return undefined;
    if (!this.last || !startsWith(this.last.prefix)) {
      const end = startsWith(SCHEMA_START) ? bytes.indexOf(PAYLOAD_START) : -1;
      if (end < 0) return undefined;
      const schema = JSON.parse(bytes.toString('utf8', SCHEMA_START.length - 1, end + 1));
      this.last = { prefix: Buffer.from(bytes.subarray(0, end + PAYLOAD_START.length)), schema };
    }
    const { prefix, schema } = this.last;
    return { schema, payload: parseEnvelope(textOf(bytes.subarray(prefix.length, -1), this.what), this.what) };
  }
}
