import type { OperationName } from '../../operations/table.ts';
export const a: OperationName = 'status';
