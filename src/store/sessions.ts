import type { Sql } from '../sql/sql.ts';

export const SESSION_TABLES: readonly Sql[] = [];
