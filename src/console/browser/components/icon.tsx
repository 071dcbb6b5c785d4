import type { VNode } from 'preact';

const PATHS = {
  pulse: 'M3 12h4l3-7 4 14 3-7h4',
  envelope: 'M3.5 6h17v12h-17zM4 7l8 6.5L20 7',
  search: 'M11 4.5a6.5 6.5 0 1 0 0 13 6.5 6.5 0 0 0 0-13zM16 16l4.5 4.5',
  exit: 'M10 5H4.5v14H10M9 12h11.5M16 7.5l4.5 4.5-4.5 4.5',
  entry: 'M14 5h5.5v14H14M3.5 12H15M10.5 7.5L15 12l-4.5 4.5',
  copies: 'M8.5 8.5h11v11h-11zM15.5 8.5v-4h-11v11h4',
  list: 'M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5h.1M4.5 12h.1M4.5 17.5h.1',
  clock: 'M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17zM12 7.5V12l3 2',
  check: 'M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17zM8.5 12.3l2.4 2.4 4.6-5',
  warning: 'M12 4l9 15.5H3zM12 10v4M12 16.8h.01',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
