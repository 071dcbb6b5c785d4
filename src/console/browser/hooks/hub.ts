import { createContext, type VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { Api } from '../api.ts';

export interface Notice {
  readonly text: string;
  readonly failed?: boolean;
}

/** What every screen shares. */
export interface Hub {
  readonly api: Api;
  /** Rises after each action, which loads again all that is on show. */
  readonly revision: number;
  /** Tells how an action ended. */
  notify(notice: Notice): void;
  /** Dialogs belong to the page, since the row that opens one may vanish while it works. */
  open(dialog: VNode | undefined): void;
}

export const HubContext = createContext<Hub>(undefined as never);

export const useHub = (): Hub => useContext(HubContext);
