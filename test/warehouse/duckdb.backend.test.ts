import { warehouseConformance } from './conformance.ts';
import { duckDbPlace } from './place.ts';

warehouseConformance(duckDbPlace);
