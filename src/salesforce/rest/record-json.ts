import type { Field } from '../../model/channel.ts';
import { FIELD_TYPES } from '../../model/field-types.ts';
import type { Value } from '../../model/values.ts';
import type { Page, ShownRow } from '../soql/pages.ts';
import type { Selection } from '../soql/plan.ts';
import { valueIn } from '../soql/shape.ts';

export function recordUrl(version: string, object: string, id: string): string {
  return `/services/data/v${version}/sobjects/${object}/${encodeURIComponent(id)}`;
}

/** Salesforce's REST API ends a time in `+0000`, and some clients' patterns take nothing else. */
function valueJson({ type }: Field, value: Value): string {
  if (value === null) return 'null';
  return FIELD_TYPES[type].json(type === 'datetime' ? String(value).replace(/Z$/, '+0000') : value);
}

/** A field whose value the hub does not know is left out, since null would say that it has none. */
export function recordJson(version: string, { shape, childLists }: Selection, row: ShownRow | null): string {
  if (!row) return 'null';
  const { name } = shape.channel;
  let json = `{"attributes":{"type":"${name}","url":"${recordUrl(version, name, row.id)}"}`;
  for (const member of shape.members) {
    if ('shape' in member) {
      const parent = row.parents?.get(member);
      if (parent !== undefined)
        json += `,"${member.name}":${recordJson(version, { shape: member.shape, childLists: [] }, parent)}`;
    } else {
      const value = valueIn(row, member);
      if (value !== undefined) json += `,"${member.name}":${valueJson(member, value)}`;
    }
  }
  for (const [index, page] of row.lists?.entries() ?? []) {
    json += `,"${childLists[index]?.name}":${page.total === 0 ? 'null' : pageJson(version, page)}`;
  }
  return `${json}}`;
}

export function pageJson(version: string, { selection, total, rows, locator }: Page): string {
  const next = locator ? `"nextRecordsUrl":"/services/data/v${version}/query/${locator}",` : '';
  const records = rows.map((row) => recordJson(version, selection, row)).join(',');
  return `{"totalSize":${total},"done":${!locator},${next}"records":[${records}]}`;
}
