import type { Config } from '../config/config.ts';
import type { AuditedTable, TableKey } from '../config/sections/warehouse.ts';
import { Names } from '../model/names.ts';
import { Problem } from '../model/problem.ts';
import { KeyQuery } from '../warehouse/key-query.ts';
import { requireTable, type Table } from '../warehouse/table.ts';
import type { Session } from '../warehouse/warehouse.ts';

/** A table that is audited, under the name that its findings have. */
export interface Target extends AuditedTable {
  readonly mirrored: boolean;
}

const EXACT = { ignoreCase: false, trim: false };

export function targetsOf({ warehouse }: Config): Names<Target> {
  const mirrored = (warehouse?.mirror.objects ?? []).map(({ name, keys }): Target => {
    const id = { name: 'Id', fields: ['Id'], primary: true, ...EXACT };
    return { name, mirrored: true, keys: [id, ...keys.map((key) => ({ ...key, primary: false }))] };
  });
  return new Names([...mirrored, ...(warehouse?.audit.tables ?? []).map((table) => ({ ...table, mirrored: false }))]);
}

export function targetNamed(config: Config, name: string): Target {
  const targets = targetsOf(config);
  const target = targets.get(name);
  if (target) return target;
  throw new Problem('not-found', `${name} is neither mirrored nor under warehouse.audit.tables. ${targets.hint(name)}`);
}

/** A declared key is named by its columns, since the warehouse's own names change when a table is made again. */
export async function describeTarget(session: Session, target: Target): Promise<[Table, readonly TableKey[]]> {
  const table = await requireTable(session, target.name);
  if (target.keys.length > 0) return [table, target.keys];
  const declared = new Map<string, TableKey>();
  for (const { primary, columns } of await session.dialect.declaredKeys(session, table)) {
    const name = columns.join('+');
    if (primary || !declared.has(name)) declared.set(name, { name, fields: columns, primary, ...EXACT });
  }
  if (declared.size > 0) return [table, [...declared.values()]];
  throw new Problem('wrong-state', `${table.name} declares no key. Give it some under warehouse.audit.tables.`);
}

/** The key may be left out if there is only one. */
export async function keyNamed(session: Session, target: Target, name: string | undefined): Promise<KeyQuery> {
  const [table, all] = await describeTarget(session, target);
  const keys = new Names(all);
  const key = name === undefined && all.length === 1 ? all[0] : keys.get(name ?? '');
  if (key) return new KeyQuery(session.dialect, table, key, target.deleted);
  if (name !== undefined) throw new Problem('not-found', `${target.name} has no key named ${name}. ${keys.hint(name)}`);
  throw new Problem('invalid-request', `Name the key of ${target.name}: ${all.map((key) => key.name).join(' or ')}.`);
}
