import { createContext } from 'preact';
import { useContext, useRef } from 'preact/hooks';
import { MINUTE, SECOND } from '../../../model/duration.ts';
import type { Status } from '../api.ts';
import { useHub } from './hub.ts';
import { type Load, useLoad } from './use-load.ts';

export interface Sample {
  readonly at: number;
  readonly status: Status;
}

interface Watched {
  readonly status: Status;
  /** Oldest first. The hub keeps no history, so this starts when the page is opened. */
  readonly samples: readonly Sample[];
  /** The last call for the status failed. */
  readonly stale?: boolean;
}

const HISTORY = 5 * MINUTE;

export const StatusContext = createContext<Watched>(undefined as never);

export const useStatus = (): Watched => useContext(StatusContext);

export function useStatusWatch(): Load<Watched> {
  const { api } = useHub();
  const samples = useRef<readonly Sample[]>([]);
  const load = async (): Promise<Watched> => {
    const status = await api.call('status', {});
    const at = Date.now();
    // Two samples close together, as after an action, would make a rate out of noise.
    const kept = samples.current.filter((sample) => sample.at > at - HISTORY && sample.at < at - SECOND);
    samples.current = [...kept, { at, status }];
    return { status, samples: samples.current };
  };
  return useLoad('status', load, 2 * SECOND);
}
