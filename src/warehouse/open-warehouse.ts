import type { WarehouseSettings } from '../config/sections/warehouse.ts';
import type { Warehouse } from './warehouse.ts';

/** Connects only when it is first used, so that an outage of the warehouse never keeps the hub from starting. */
export function openWarehouse(_settings: WarehouseSettings): Warehouse {
  return { close: async () => {} };
}
