import type { Sql } from '../sql/sql.ts';

export const WAREHOUSE_TABLES: readonly Sql[] = [];
