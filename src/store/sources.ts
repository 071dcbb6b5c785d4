import type { Sql } from '../sql/sql.ts';

export const SOURCE_TABLES: readonly Sql[] = [];
