const SHORT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

/** `0.5`, `12K`, `1.2M` */
export const short = (value: number): string => SHORT.format(value);

export function sum<Item>(items: readonly Item[], read: (item: Item) => number): number {
  return items.reduce((total, item) => total + read(item), 0);
}

export type Params = Readonly<Record<string, string | number | null | undefined>>;

/** A link to a screen, without the parameters that are empty. */
export function link(path: string, params: Params): string {
  const present = Object.entries(params).filter(([, value]) => (value ?? '') !== '');
  const query = new URLSearchParams(present.map(([name, value]): [string, string] => [name, String(value)]));
  return query.size > 0 ? `${path}?${query}` : path;
}
