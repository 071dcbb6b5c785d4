import type { Page } from './page.ts';

const MAX_BYTES = 32 * 1024 * 1024;
/** Keeps the search short when events come one at a time. */
const MAX_PAGES_A_FEED = 256;

/** The pages of every feed on this node. The oldest goes first. */
export class PageCache {
  private readonly owners = new Map<Page, object>();
  private readonly lists = new Map<object, Page[]>();
  private bytes = 0;

  /** The page that goes on from a position. */
  find(feed: object, position: number): Page | undefined {
    return this.lists.get(feed)?.findLast(({ after, upTo }) => after <= position && position < upTo);
  }

  add(feed: object, page: Page): void {
    const list = this.lists.get(feed) ?? [];
    this.lists.set(feed, list);
    if (list.length === MAX_PAGES_A_FEED) this.dropOldestOf(feed);
    for (const owner of this.owners.values()) {
      if (this.bytes + page.bytes <= MAX_BYTES) break;
      this.dropOldestOf(owner);
    }
    list.push(page);
    this.owners.set(page, feed);
    this.bytes += page.bytes;
  }

  /** Pages that every subscriber has passed go while they are young, which is when the collector frees them cheaply. */
  dropUpTo(feed: object, position: number): void {
    const list = this.lists.get(feed) ?? [];
    while (list[0] && list[0].upTo <= position) this.dropOldestOf(feed);
  }

  clear(feed: object): void {
    this.dropUpTo(feed, Number.POSITIVE_INFINITY);
    this.lists.delete(feed);
  }

  private dropOldestOf(feed: object): void {
    const page = this.lists.get(feed)?.shift() as Page;
    this.owners.delete(page);
    this.bytes -= page.bytes;
  }
}
