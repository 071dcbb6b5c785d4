import { quoted } from '../model/table-name.ts';
import { groupBy } from '../runtime/collections.ts';
import { type ColumnKind, type DeclaredKey, query, type WarehouseDialect } from './warehouse.ts';

const MOMENT = `'YYYY-MM-DD HH24:MI:SS.FF9'`;

/** Formats are named, since an account can change the default ones. A cast would cut a float's digits. */
const AS_TEXT: Partial<Record<ColumnKind, (value: string) => string>> = {
  text: (value) => value,
  float: (value) => value,
  date: (value) => `TO_CHAR(${value}, 'YYYY-MM-DD')`,
  datetime: (value) => `TO_CHAR(${value}, ${MOMENT})`,
  instant: (value) => `TO_CHAR(CONVERT_TIMEZONE('UTC', ${value}), ${MOMENT})`,
};

/** Where SHOW PRIMARY KEYS and SHOW UNIQUE KEYS have these. */
const SHOWN = { column: 4, sequence: 5, constraint: 6 } as const;

export const snowflakeDialect: WarehouseDialect = {
  types: {
    text: 'VARCHAR',
    id: 'VARCHAR',
    number: 'NUMBER(38,18)',
    integer: 'NUMBER(19,0)',
    boolean: 'BOOLEAN',
    date: 'DATE',
    datetime: 'TIMESTAMP_NTZ',
  },
  fullStage: { count: 250_000, bytes: 128_000_000 },
  columnsView: (database) => `${database ? `${quoted(database.toUpperCase())}.` : ''}INFORMATION_SCHEMA.COLUMNS`,
  rowsOfJson: (width) => {
    const cells = Array.from({ length: width }, (_, index) => `r.value[${index}]::VARCHAR`);
    return `SELECT ${cells.join(', ')} FROM TABLE(FLATTEN(input => PARSE_JSON(?))) AS r`;
  },
  jsonMember: (json, member) => `PARSE_JSON(${json})['${member}']::VARCHAR`,
  text: (value, kind) => AS_TEXT[kind]?.(value) ?? `CAST(${value} AS VARCHAR)`,
  lower: (text) => `LOWER(REPLACE(REPLACE(${text}, 'İ', 'i'), 'Σ', 'σ'))`,
  async declaredKeys(session, { database, schema, name }) {
    const keys: DeclaredKey[] = [];
    for (const kind of ['PRIMARY', 'UNIQUE']) {
      const rows = await query(session, `SHOW ${kind} KEYS IN TABLE ${[database, schema, name].map(quoted).join('.')}`);
      rows.sort((a, b) => Number(a[SHOWN.sequence]) - Number(b[SHOWN.sequence]));
      for (const parts of groupBy(rows, (row) => row[SHOWN.constraint]).values()) {
        keys.push({ primary: kind === 'PRIMARY', columns: parts.map((row) => String(row[SHOWN.column])) });
      }
    }
    return keys;
  },
};
