import { parseJson } from '../../model/json.ts';
import { isPlainObject } from '../../model/values.ts';
import { SalesforceError } from '../salesforce-error.ts';

const REFERENCE = /@\{([\w.[\]]+)\}/g;
const WHOLE_REFERENCE = new RegExp(`^${REFERENCE.source}$`);
/** Deep enough for the fields of the records of a collection. */
const MAX_DEPTH = 4;
/** References could otherwise make a small request as large as they liked. */
const MAX_EXPANSION = 10 * 1024 * 1024;

export const halted = (message: string): SalesforceError => new SalesforceError(400, 'PROCESSING_HALTED', message);

/** Fills in references such as `@{order.records[0].Id}` from the results of a composite request's earlier parts. */
export class References {
  private readonly results = new Map<string, () => unknown>();
  private expansion = 0;

  add(referenceId: string, json: string): void {
    let parsed: unknown;
    this.results.set(referenceId, () => (parsed ??= parseJson(json)));
  }

  inUrl(url: string): string {
    return url.replace(REFERENCE, (_, path) => encodeURIComponent(String(this.valueAt(path))));
  }

  inBody(value: unknown, depth = 0): unknown {
    if (typeof value === 'string') {
      const path = WHOLE_REFERENCE.exec(value)?.[1];
      return path ? this.valueAt(path) : value.replace(REFERENCE, (_, inner) => String(this.valueAt(inner) ?? ''));
    }
    if (depth === MAX_DEPTH) return value;
    if (Array.isArray(value)) return value.map((item) => this.inBody(item, depth + 1));
    if (!isPlainObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, this.inBody(member, depth + 1)]));
  }

  private valueAt(path: string): unknown {
    const [referenceId = '', ...steps] = path.split(/[.[\]]+/).filter(Boolean);
    let value = this.results.get(referenceId)?.();
    for (const step of steps) {
      const holder = Array.isArray(value) || isPlainObject(value) ? value : {};
      value = Object.hasOwn(holder, step) ? Reflect.get(holder, step) : undefined;
    }
    if (value === undefined || Array.isArray(value) || isPlainObject(value)) {
      throw halted(
        `Invalid reference specified. No value for ${path.slice(0, 200)} found in ${referenceId.slice(0, 80)}.`,
      );
    }
    this.expansion += String(value).length;
    if (this.expansion > MAX_EXPANSION) throw halted('The references stand for more than 10 MB of text.');
    return value;
  }
}
