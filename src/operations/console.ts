import { exportMessages } from './message-export.ts';
import { groupMessages } from './message-groups.ts';

export const CONSOLE_OPERATIONS = { groupMessages, exportMessages };
