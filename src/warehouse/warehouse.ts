export interface Warehouse {
  close(): Promise<void>;
}
