import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useRef } from 'preact/hooks';

interface Titled {
  readonly title: string;
  readonly note?: ComponentChildren;
  readonly tools?: ComponentChildren;
  readonly children: ComponentChildren;
}

/** Takes the focus when it opens, as a new page would. */
export function Page({ title, note, tools, children }: Titled): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${title} · Postrider`;
    if (!document.querySelector('main input:focus')) heading.current?.focus({ preventScroll: true });
  }, [title]);
  return (
    <>
      <div class="page-head">
        <div>
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {note && <p>{note}</p>}
        </div>
        <div class="tools">{tools}</div>
      </div>
      {children}
    </>
  );
}

export function Card({ title, note, tools, children }: Titled): VNode {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <div class="card-head">
        <h2 id={id}>{title}</h2>
        {note && <p>{note}</p>}
        <div class="tools">{tools}</div>
      </div>
      {children}
    </section>
  );
}

/** Named values, without those that are absent. */
export function Facts({ facts }: { facts: Readonly<Record<string, ComponentChildren>> }): VNode {
  const present = Object.entries(facts).filter(([, value]) => value !== null && value !== undefined && value !== false);
  return (
    <dl class="facts">
      {present.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

interface Tab {
  readonly label: string;
  readonly href: string;
  readonly current: boolean;
  readonly count?: string;
}

export function Tabs({ label, tabs }: { label: string; tabs: readonly Tab[] }): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.label} href={tab.href} aria-current={tab.current || undefined}>
          {tab.label}
          {tab.count && <span class="count">{tab.count}</span>}
        </a>
      ))}
    </nav>
  );
}
