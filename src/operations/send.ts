import { sendRecord } from './send-record.ts';

export const SEND_OPERATIONS = { sendRecord };
