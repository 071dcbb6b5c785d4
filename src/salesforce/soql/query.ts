import { EvaluationError } from '../../rules/formula/formula.ts';
import { unique } from '../../runtime/collections.ts';
import { duplicateWarning } from '../../unicity/duplicate-warning.ts';
import type { Asker } from '../records/access.ts';
import { SalesforceError } from '../salesforce-error.ts';
import { invalidLocator, KeptResult } from './kept-result.ts';
import { firstPage, LARGEST_BATCH, type Page, pageAt } from './pages.ts';
import { type Plan, planOf } from './plan.ts';
import { count } from './search.ts';
import type { Shape } from './shape.ts';

const SMALLEST_BATCH = 200;

export interface Answer {
  readonly page: Page;
  /** The value of a `Warning` header, if an object that the query read has duplicates. */
  readonly warning?: string;
}

/** As in Salesforce, a size that is out of bounds is brought within them. */
function batchSizeOf(asked: string | undefined): number {
  return Math.min(Math.max(Number.parseInt(asked ?? '', 10) || LARGEST_BATCH, SMALLEST_BATCH), LARGEST_BATCH);
}

const objectsIn = ({ channel, links }: Shape): string[] => [
  channel.name,
  ...links.flatMap(({ shape }) => objectsIn(shape)),
];

async function answer({ hub }: Asker, plan: Plan, read: () => Promise<Page>): Promise<Answer> {
  const plans = [plan, ...plan.childLists.map((list) => list.plan)];
  const objects = unique(plans.flatMap(({ shape, criteria }) => [...objectsIn(shape), ...objectsIn(criteria)]));
  try {
    const page = await read();
    const warnings = (await Promise.all(objects.map((name) => duplicateWarning(hub, name)))).filter(Boolean);
    return { page, warning: warnings.map((text) => `299 - "${text}"`).join(', ') || undefined };
  } catch (error) {
    // A value that was stored before its field's type was changed may not fit the new one.
    throw error instanceof EvaluationError ? new SalesforceError(400, 'INVALID_FIELD', error.message) : error;
  }
}

export async function query(asker: Asker, soql: string, batchSize?: string): Promise<Answer> {
  const plan = await planOf(asker, soql);
  return answer(asker, plan, async () =>
    plan.counts
      ? { selection: plan, total: await count(asker.hub, plan), rows: [] }
      : firstPage(asker, plan, plan.routes, batchSizeOf(batchSize)),
  );
}

export async function queryMore(asker: Asker, locator: string, batchSize?: string): Promise<Answer> {
  const { result, offset } = await KeptResult.at(asker, locator);
  const { soql, childList } = result.source;
  const whole = await planOf(asker, soql);
  const plan = childList ? whole.childLists.find(({ name }) => name === childList)?.plan : whole;
  if (!plan) throw invalidLocator();
  return answer(asker, plan, () => pageAt(asker, plan, { result }, offset, batchSizeOf(batchSize)));
}
