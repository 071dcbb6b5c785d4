export interface Subscription {
  readonly client: string;
  readonly since: number;
  readonly position: number;
  /** Shared by the subscriptions to one channel. */
  readonly feed: { readonly name: string; latest(): Promise<number> };
}

/** The CometD subscriptions on this node. */
export class Subscribers extends Set<Subscription> {}
