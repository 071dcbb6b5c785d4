import type { FieldType, QueryBase, Subquery } from '@jetstreamapp/soql-parser-js';
import type { Channel } from '../../model/channel.ts';
import { type Asker, objectNamed, requireAccess } from '../records/access.ts';
import { childListsOf, parentsOf, type Relationship } from '../records/relationships.ts';
import { comparisonOf } from './comparison.ts';
import { type Filter, filterOf } from './filter.ts';
import { type Order, orderOf } from './order.ts';
import { malformedQuery, parseSoql, unsupported } from './parse.ts';
import { type Route, routesFor, scanOf } from './routes.ts';
import { type Column, relationshipNamed, Shape } from './shape.ts';

/** What is shown of each record. */
export interface Selection {
  readonly shape: Shape;
  readonly childLists: readonly ChildList[];
}

export interface ChildList extends Relationship {
  readonly plan: Plan;
}

/** A query, checked against the config and the caller's rights. */
export interface Plan extends Selection {
  readonly soql: string;
  /** The child list of `soql` that this plan is for, if it is not for the whole. */
  readonly childList?: string;
  readonly counts: boolean;
  /** The fields that `filter` and `order` read. */
  readonly criteria: Shape;
  readonly filter?: Filter;
  readonly routes: readonly Route[];
  readonly order?: Order;
  readonly offset: number;
  readonly limit: number;
}

const UNSUPPORTED_CLAUSES: Readonly<Partial<Record<keyof QueryBase, string>>> = {
  usingScope: 'USING SCOPE',
  groupBy: 'GROUP BY',
  having: 'HAVING',
  withDataCategory: 'WITH DATA CATEGORY',
  withSecurityEnforced: 'WITH SECURITY_ENFORCED',
  withAccessLevel: 'WITH USER_MODE or SYSTEM_MODE',
  for: 'FOR UPDATE, FOR VIEW or FOR REFERENCE',
  update: 'UPDATE TRACKING or VIEWSTAT',
};

const isCount = (item: FieldType): boolean =>
  item.type === 'FieldFunctionExpression' && item.functionName === 'COUNT' && item.parameters.length === 0;

/** A path may start with the object's name or its alias. */
function columnFinder(asker: Asker, shape: Shape, { sObjectAlias }: QueryBase): (name: string) => Column {
  const { channel } = shape;
  const ownName = parentsOf(asker.hub.config, channel).get(channel.name) ? undefined : channel.name;
  const prefixes = [sObjectAlias, ownName].map((name) => name?.toLowerCase());
  return (name) => {
    const path = name.split('.');
    return shape.column(path.length > 1 && prefixes.includes(path[0]?.toLowerCase()) ? path.slice(1) : path);
  };
}

function childListOf(asker: Asker, soql: string, parent: Channel, subquery: Subquery): ChildList {
  const relationship = relationshipNamed(asker, childListsOf(asker.hub.config, parent), subquery.relationshipName);
  return {
    ...relationship,
    plan: planFor(asker, { soql, childList: relationship.name }, relationship.channel, subquery),
  };
}

function planFor(asker: Asker, source: Pick<Plan, 'soql' | 'childList'>, channel: Channel, query: QueryBase): Plan {
  for (const [clause, words] of Object.entries(UNSUPPORTED_CLAUSES)) {
    if (query[clause as keyof QueryBase]) throw unsupported(words);
  }
  const { fields = [], where, orderBy, offset = 0, limit = Number.POSITIVE_INFINITY } = query;
  if (offset < 0 || limit < 0) throw malformedQuery('LIMIT and OFFSET must not be negative.');
  const counts = !source.childList && fields.length === 1 && fields.every(isCount);
  const shape = new Shape(asker, channel);
  const select = columnFinder(asker, shape, query);
  const childLists: ChildList[] = [];
  for (const item of counts ? [] : fields) {
    if (item.type === 'FieldTypeof') throw unsupported('TYPEOF');
    if (isCount(item)) throw malformedQuery('COUNT() must be all that a query selects, and not in a child list.');
    if (item.type === 'FieldFunctionExpression') throw unsupported(item.rawValue ?? item.functionName);
    if ('alias' in item) throw unsupported(`aliases for fields, such as ${item.alias}`);
    if (item.type !== 'FieldSubquery') select(('rawValue' in item && item.rawValue) || item.field);
    else if (source.childList) throw unsupported('a child list inside a child list');
    else childLists.push(childListOf(asker, source.soql, channel, item.subquery));
  }
  if (new Set(childLists.map(({ name }) => name)).size < childLists.length) {
    throw malformedQuery('A child list is selected twice.');
  }

  const criteria = new Shape(asker, channel);
  const columnNamed = columnFinder(asker, criteria, query);
  const filter = where && filterOf(where, (condition) => comparisonOf(asker.hub.config, condition, columnNamed));
  const lookUps = filter && routesFor(criteria, filter);
  const sorting = orderBy && orderOf([orderBy].flat(), columnNamed);
  const order = sorting?.isById && !lookUps && !source.childList ? undefined : sorting;
  const routes = lookUps ?? [scanOf(criteria, filter)];
  return { ...source, shape, childLists, counts, criteria, filter, routes, order, offset, limit };
}

export async function planOf(asker: Asker, soql: string): Promise<Plan> {
  const query = await parseSoql(soql);
  const channel = objectNamed(asker, query.sObject ?? '');
  requireAccess(asker, channel, 'read');
  return planFor(asker, { soql }, channel, query);
}
