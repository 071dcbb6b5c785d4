import type { Sql } from '../sql/sql.ts';

export const ALERT_TABLES: readonly Sql[] = [];
