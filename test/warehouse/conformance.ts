import { auditSuite } from './audit-suite.ts';
import { mirrorSuite } from './mirror-suite.ts';
import type { NewPlace } from './place.ts';
import { readSuite } from './read-suite.ts';
import { repairSuite } from './repair-suite.ts';

/** What every warehouse must do. */
export function warehouseConformance(newPlace: NewPlace) {
  for (const suite of [readSuite, mirrorSuite, auditSuite, repairSuite]) suite(newPlace);
}
