import type { SoapCall } from '../soap/call.ts';

/** The calls that need a session, by name. */
export const RECORD_CALLS: Readonly<Record<string, SoapCall>> = {};
