export const SEND_OPERATIONS = {};
