const PART = '"(?:[^"]|"")+"|[^."][^.]*';

/** Up to three parts between dots. A part that has a dot, or that starts with a double quote, is quoted as in SQL. */
export const TABLE_NAME = new RegExp(`^(?:(?:(${PART})\\.)?(${PART})\\.)?(${PART})$`);

/** The table's own name, then its schema and its database if they are given. */
export function tableNameParts(name: string): string[] {
  const parts = TABLE_NAME.exec(name)?.slice(1).filter(Boolean) ?? [name];
  return parts.map((part) => (/^".+"$/s.test(part) ? part.slice(1, -1).replaceAll('""', '"') : part)).reverse();
}

/** Quotes a name for SQL, so that whatever is in it stays a name. */
export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}
