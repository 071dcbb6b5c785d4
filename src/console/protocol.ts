// What the hub and the console's page agree on.

export const SESSION_PATH = '/console/session';

/** The page sends it with every request. */
export const CONSOLE_HEADER = 'x-postrider-console';

/** The hub answers each with the page, which shows the screen. */
export const SCREEN_PATHS = [
  '/',
  '/messages',
  '/messages/:id',
  '/records',
  '/destinations',
  '/unicity',
  '/events',
  '/sources',
  '/actions',
] as const;
