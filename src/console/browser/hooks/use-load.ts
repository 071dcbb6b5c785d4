import { useEffect, useRef, useState } from 'preact/hooks';
import { SECOND } from '../../../model/duration.ts';
import type { OperationName } from '../../../operations/table.ts';
import type { InputOf, OutputOf } from '../api.ts';
import { useHub } from './hub.ts';

export interface Load<Data> {
  /** After an error, what was last loaded. */
  readonly data?: Data;
  readonly error?: Error;
}

export const ONCE = 0;
const USUAL_INTERVAL = 3 * SECOND;
/** A page waits this many times as long as the hub took to answer, so that watching a large backlog costs it little. */
const REST = 10;

/** Loads when `key` changes and after each action, and again every `interval` while the page is in view. */
export function useLoad<Data>(key: string, load: () => Promise<Data>, interval = USUAL_INTERVAL): Load<Data> {
  const { revision } = useHub();
  const [state, setState] = useState<Load<Data> & { key?: string }>({});
  const latest = useRef(load);
  latest.current = load;

  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    const run = async (): Promise<void> => {
      const started = performance.now();
      const result = await latest.current().then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (!wanted) return;
      setState((before) => ({ ...(before.key === key && before), ...result, key }));
      if (interval !== ONCE) later(Math.max(interval, Math.min((performance.now() - started) * REST, 30 * SECOND)));
    };
    const later = (delay: number): void => {
      timer = window.setTimeout(() => (document.hidden ? later(SECOND) : run()), delay);
    };
    void run();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, revision, interval]);

  return state.key === key ? state : {};
}

export function useOperation<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  interval?: number,
): Load<OutputOf<Name>> {
  const { api } = useHub();
  return useLoad(JSON.stringify([name, input]), () => api.call(name, input), interval);
}
