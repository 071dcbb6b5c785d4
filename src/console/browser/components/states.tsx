import type { ComponentChildren, VNode } from 'preact';
import type { Load } from '../hooks/use-load.ts';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'warn' | 'bad' | 'busy' | 'quiet';

interface Said {
  readonly title?: string;
  readonly children?: ComponentChildren;
}

export function Callout({ tone, title, children, alert }: Said & { tone: Tone; alert?: boolean }): VNode {
  return (
    <div class={`callout ${tone}`} role={alert ? 'alert' : undefined}>
      <Icon name={tone === 'good' ? 'check' : tone === 'bad' || tone === 'warn' ? 'warning' : 'clock'} />
      <div>
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

export function Failure({ error, children }: { error?: Error; children?: ComponentChildren }): VNode | null {
  if (!error) return null;
  return (
    <Callout tone="bad" alert>
      {error.message} {children}
    </Callout>
  );
}

export function Empty({ icon = 'check', title, children }: Said & { icon?: IconName }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children && <p>{children}</p>}
    </div>
  );
}

export function Loaded<Data>({
  load: { data, error },
  children,
}: {
  load: Load<Data>;
  children(data: Data): ComponentChildren;
}): VNode {
  return (
    <>
      <Failure error={error}>{data !== undefined && 'What you see may be out of date.'}</Failure>
      {data !== undefined && children(data)}
      {data === undefined && !error && (
        <p class="loading" aria-busy="true">
          Loading…
        </p>
      )}
    </>
  );
}

const TONES: Readonly<Record<string, Tone>> = {
  up: 'good',
  live: 'good',
  reading: 'good',
  delivered: 'good',
  keep: 'good',
  pending: 'busy',
  held: 'warn',
  paused: 'warn',
  incomplete: 'warn',
  down: 'bad',
  dead: 'bad',
  failed: 'bad',
  failing: 'bad',
  removed: 'bad',
  remove: 'bad',
};

export function Badge({ state }: { state: string }): VNode {
  return <span class={`badge ${TONES[state] ?? 'quiet'}`}>{state}</span>;
}
