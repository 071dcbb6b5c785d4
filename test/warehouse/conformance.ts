import type { NewPlace } from './place.ts';
import { readSuite } from './read-suite.ts';

/** What every warehouse must do. */
export function warehouseConformance(newPlace: NewPlace) {
  readSuite(newPlace);
}
