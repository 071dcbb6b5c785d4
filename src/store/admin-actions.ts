import type { Sql } from '../sql/sql.ts';

export const ADMIN_ACTION_TABLES: readonly Sql[] = [];
