import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Status } from '../api.ts';
import { short, sum } from '../format.ts';
import { useHub } from '../hooks/hub.ts';
import { Icon, type IconName } from './icon.tsx';

interface Entry {
  readonly path: string;
  readonly label: string;
  readonly icon: IconName;
  /** How many things there need an admin. */
  readonly troubles?: (status: Status) => number;
}

const ENTRIES: readonly Entry[] = [
  { path: '/', label: 'Overview', icon: 'pulse' },
  {
    path: '/messages',
    label: 'Messages',
    icon: 'envelope',
    troubles: (status) => sum(status.destinations, ({ dead }) => dead),
  },
  { path: '/records', label: 'Find a record', icon: 'search' },
  {
    path: '/destinations',
    label: 'Destinations',
    icon: 'exit',
    troubles: (status) => status.destinations.filter(({ state }) => state === 'down').length,
  },
  {
    path: '/unicity',
    label: 'Unicity',
    icon: 'copies',
    troubles: (status) => status.openFindings || sum(status.channels, ({ setAside }) => setAside),
  },
  { path: '/events', label: 'Events', icon: 'list' },
  {
    path: '/sources',
    label: 'Sources',
    icon: 'entry',
    troubles: (status) => status.sources.filter(({ problems }) => problems.length > 0).length,
  },
  { path: '/actions', label: 'Admin actions', icon: 'clock' },
];

export function Brand(): VNode {
  return (
    <p class="brand">
      <img src="/console/icon.svg" alt="" width="28" height="28" />
      Postrider
    </p>
  );
}

export function Sidebar({ status }: { status?: Status }): VNode {
  const { api, notify } = useHub();
  const section = `/${useLocation().path.split('/')[1]}`;
  const signOut = (): Promise<void> =>
    api.signOut().catch(({ message }: Error) => notify({ text: message, failed: true }));
  return (
    <header class="sidebar">
      <Brand />
      <nav aria-label="Screens">
        {ENTRIES.map(({ path, label, icon, troubles }) => {
          const count = (status && troubles?.(status)) ?? 0;
          return (
            <a key={path} href={path} aria-current={path === section ? 'page' : undefined}>
              <Icon name={icon} />
              {label}
              {count > 0 && <span class="count">{short(count)}</span>}
            </a>
          );
        })}
      </nav>
      <div class="account">
        <p>
          <strong>{api.session.client}</strong>
          <small>{api.session.readOnly ? 'Read-only' : 'Admin'}</small>
        </p>
        <button type="button" onClick={signOut}>
          Sign out
        </button>
      </div>
    </header>
  );
}
