export { warehouseJobs } from '../audit/warehouse-jobs.ts';
