import type { Config } from '../config/config.ts';
import { tableNameParts } from '../model/table-name.ts';
import type { Database } from '../sql/database.ts';
import { hasOpenFindings } from '../store/findings.ts';

const ownName = (name: string): string => String(tableNameParts(name)[0]).toLowerCase();

export function duplicateWarningText(object: string): string {
  return `Unicity constraint violated. Duplicated data found on ${object}. See: postrider unicity findings`;
}

/** What a query, a send or an export must say if its object or warehouse table has open findings. */
export async function duplicateWarning(
  { config, db }: { readonly config: Config; readonly db: Database },
  name: string,
): Promise<string | undefined> {
  // A table may be named with or without its schema. A needless warning is better than a missing one.
  const objects = [...config.channels.all, ...(config.warehouse?.audit.tables ?? [])]
    .map((object) => object.name)
    .filter((object) => ownName(object) === ownName(name));
  for (const object of objects) {
    if (await db.read((reader) => hasOpenFindings(reader, object))) {
      return duplicateWarningText(object);
    }
  }
  return undefined;
}
