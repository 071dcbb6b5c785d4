import { useLocation } from 'preact-iso/router';
import { link, type Params } from '../format.ts';

interface ScreenParams {
  readonly params: Readonly<Record<string, string | undefined>>;
  /** A link to this screen with some parameters changed, from its first page. */
  linkWith(changes: Params): string;
  change(changes: Params): void;
}

/** All that a screen shows is said by its URL, so that the URL can be shared. */
export function useParams(): ScreenParams {
  const { path, query, route } = useLocation();
  const linkWith = (changes: Params): string => link(path, { ...query, after: undefined, ...changes });
  return { params: query, linkWith, change: (changes) => route(linkWith(changes)) };
}
