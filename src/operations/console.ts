export const CONSOLE_OPERATIONS = {};
