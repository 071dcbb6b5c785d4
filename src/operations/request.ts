export interface Route {
  readonly method: 'GET' | 'POST';
  readonly path: string;
}

/** The HTTP request that calls an operation. The console's bundle takes this file in, so it imports nothing. */
export function requestFor({ method, path }: Route, input: object): { target: string; body?: string } {
  const members = new Map(Object.entries(input).filter(([, value]) => value !== undefined));
  const target = path.replace(/\{(\w+)\}/g, (_, member: string) => {
    const value = encodeURIComponent(String(members.get(member)));
    members.delete(member);
    return value;
  });
  if (method === 'POST') return { target, body: JSON.stringify(Object.fromEntries(members)) };
  const query = new URLSearchParams([...members].map(([member, value]): [string, string] => [member, String(value)]));
  return { target: `${target}?${query}` };
}
