import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Message } from '../../api.ts';
import { causeOf } from '../../causes.ts';
import { Page, Tabs } from '../../components/page.tsx';
import { Search } from '../../components/search.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { short, sum } from '../../format.ts';
import { ONCE, useOperation } from '../../hooks/use-load.ts';
import { useParams } from '../../hooks/use-params.ts';
import { useStatus } from '../../hooks/use-status.ts';
import { Causes } from './causes.tsx';
import { MessageList } from './message-list.tsx';

type State = Message['state'];

const STATES: Record<State, { label: string; meaning: string }> = {
  dead: {
    label: 'Dead letters',
    meaning: 'A message that fails past its deadline waits here until you re-queue or discard it.',
  },
  held: {
    label: 'Held',
    meaning: 'A message is held if its record duplicates a key, or it waits behind a dead or held one.',
  },
  pending: { label: 'Pending', meaning: 'A message is pending until its destination acknowledges it.' },
  delivered: { label: 'Delivered', meaning: 'An acknowledged message stays traceable until the end of retention.' },
  superseded: {
    label: 'Superseded',
    meaning: "A message is superseded when one with its record's current values replaces it.",
  },
  discarded: {
    label: 'Discarded',
    meaning: 'A message that an admin gave up on stays traceable until the end of retention.',
  },
};

const MESSAGE_ID = /^04l[a-zA-Z0-9]{12}([A-Z0-5]{3})?$/;

function isWaiting(state: string): state is 'dead' | 'held' | 'pending' {
  return ['dead', 'held', 'pending'].includes(state);
}

function Filters(): VNode {
  const { route } = useLocation();
  const { params, change, linkWith } = useParams();
  const { destinations } = useStatus().status;
  const onSearch = (search: string): void =>
    MESSAGE_ID.test(search) ? route(`/messages/${search}`) : change({ search });
  const chips = { code: params.code && causeOf(params.code), record: params.record };
  return (
    <div class="filters">
      <Search
        label="A message ID, a record ID, a value or a reason"
        verb="Search"
        value={params.search}
        onSearch={onSearch}
      />
      <select
        aria-label="Destination"
        value={params.destination ?? ''}
        onChange={({ currentTarget }) => change({ destination: currentTarget.value })}
      >
        <option value="">All destinations</option>
        {destinations.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {Object.entries(chips).map(
        ([name, text]) =>
          text && (
            <a
              key={name}
              class="button chip"
              href={linkWith({ [name]: undefined })}
              aria-label={`Remove the filter ${text}`}
            >
              {text} ×
            </a>
          ),
      )}
    </div>
  );
}

export function Messages(): VNode {
  const { params, linkWith } = useParams();
  const { destination, record, code, search, after } = params;
  const state = Object.hasOwn(STATES, params.state ?? '') ? (params.state as State) : 'dead';
  const filters = { state, destination, record, code, search };
  // A search reads every message, so it is not repeated unasked.
  const page = useOperation('listMessages', { ...filters, after, limit: 50 }, search ? ONCE : undefined);
  const chosen = useStatus().status.destinations.filter(({ name }) => (destination ?? name) === name);

  const tabs = Object.entries(STATES).map(([name, { label }]) => {
    // A built-in destination is listed only when it is asked for, but a dead letter is never hidden.
    const shown = chosen.filter(({ builtIn }) => destination || !builtIn || name === 'dead');
    const count = isWaiting(name) ? sum(shown, (view) => view[name]) : 0;
    return {
      label,
      href: linkWith({ state: name, code: undefined }),
      current: name === state,
      count: count > 0 ? short(count) : undefined,
    };
  });
  const empty =
    record || code || search ? (
      <Empty icon="search" title="Nothing matches">
        Try another state, or{' '}
        <a href={linkWith({ record: undefined, code: undefined, search: undefined })}>clear the filters</a>.
      </Empty>
    ) : (
      <Empty title={state === 'dead' ? 'No dead letters' : `No ${state} messages`}>{STATES[state].meaning}</Empty>
    );

  return (
    <Page title="Messages">
      <Tabs label="States" tabs={tabs} />
      <Filters />
      {isWaiting(state) && !record && !search && (
        <Causes title="By destination and cause" state={state} destination={destination} />
      )}
      <Loaded load={page}>
        {(data) => (data.total > 0 ? <MessageList filters={filters} page={data} /> : <div class="card">{empty}</div>)}
      </Loaded>
    </Page>
  );
}
