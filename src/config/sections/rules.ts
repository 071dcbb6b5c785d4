import { z } from 'zod';
import { ALERTS } from '../../model/alert.ts';
import type { Channel } from '../../model/channel.ts';
import type { FieldTypeName } from '../../model/field-types.ts';
import type { Names } from '../../model/names.ts';
import { compileFormula } from '../../rules/formula/compile.ts';
import { type Formula, FormulaError } from '../../rules/formula/formula.ts';
import { type Route, type Rule, ruleEventDestination, TRIGGERS } from '../../rules/rule.ts';
import { unique } from '../../runtime/collections.ts';
import type {
  DeclaredDestination,
  Destination,
  OutboundMessageDestination,
  RuleEventDestination,
} from '../destination.ts';
import type { Resolver } from '../resolver.ts';
import { apiName, label, list, named, nonEmptyList, section, text } from '../settings.ts';
import { channelsOfKind } from './channels.ts';
import { DEFAULT_POLICY } from './delivery-policy.ts';
import { fieldsIn } from './message-fields.ts';
import { findCycle } from './rule-cycles.ts';

const publishSchema = section({
  event: text.describe('The type of event.'),
  fields: named(apiName, text).describe('A formula for each of its fields.'),
});

export const rulesSchema = named(
  label,
  section({
    object: text.describe('The object or event that it watches.'),
    on: nonEmptyList(z.enum(TRIGGERS)).default(['change']).describe('What fires it.'),
    when: text.optional().describe('A Salesforce formula that must hold. By default, always.'),
    send: list(text).default([]).describe('The destinations that get a message.'),
    publish: publishSchema.optional().describe('A platform event to publish.'),
  }),
);

type RawRules = z.output<typeof rulesSchema>;

export function mixesDeletes(rules: RawRules, destination: string): boolean {
  const triggers = Object.values(rules)
    .filter((rule) => rule.send.some((name) => name.toLowerCase() === destination.toLowerCase()))
    .flatMap((rule) => rule.on);
  return triggers.includes('delete') && triggers.some((trigger) => trigger !== 'delete');
}

function resolveFormula(source: string, channel: Channel, type: FieldTypeName, at: Resolver): Formula | undefined {
  try {
    return compileFormula(source, channel, type);
  } catch (error) {
    if (!(error instanceof FormulaError)) throw error;
    const start = Math.max(0, error.position - 50);
    const excerpt = source.slice(start, error.position + 50).replace(/\s/g, ' ');
    const pointer = `${' '.repeat(error.position - start)}^`;
    return at.mistake(`At character ${error.position + 1}: ${error.message}\n    ${excerpt}\n    ${pointer}`);
  }
}

/** The route that sends a destination the records of its own channel. */
export function routeTo(destination: Destination): Route {
  const { fields = [], idField, headers = [] } = destination as Partial<OutboundMessageDestination>;
  const sent = [...fields, ...(idField ? [idField] : []), ...fieldsIn(...headers.map(({ value }) => value))];
  const needs = sent.filter((field) => destination.channel.fields.all.includes(field)).map((field) => field.name);
  return { destination: destination.name, needs: unique(needs) };
}

function sendRoute(destination: DeclaredDestination, channel: Channel, at: Resolver): Route {
  if (destination.channel !== channel) {
    const fix = destination.channel === ALERTS ? ` Give it object: ${channel.name}.` : '';
    at.mistake(`${destination.name} takes ${destination.channel.name}, but this rule is for ${channel.name}.${fix}`);
  }
  return routeTo(destination);
}

function publishedEvent(name: string, channels: Names<Channel>, at: Resolver): Channel | undefined {
  const found = channels.get(name) ?? at.find(channelsOfKind(channels, 'event'), name, 'event');
  return found?.kind === 'object'
    ? at.mistake(`${found.name} is an object. A rule publishes one of the events.`)
    : found;
}

function publishRoute(destination: RuleEventDestination, sources: Record<string, string>, at: Resolver): Route {
  const { name, channel, event } = destination;
  const formulas = at.at('fields').each(sources, (fieldName, source, here) => {
    const field = here.find(event.fields, fieldName, `field of ${event.name}`);
    const formula = field && resolveFormula(source, channel, field.type, here);
    return field && formula && { field, formula };
  });
  const given = Object.keys(sources).map((fieldName) => event.fields.get(fieldName));
  for (const field of event.fields.all.filter((field) => field.required && !given.includes(field))) {
    at.at('fields').mistake(`${event.name} requires ${field.name}. Give it a formula.`);
  }
  const needs = unique(formulas.flatMap(({ formula }) => formula.fields)).filter((field) => channel.fields.get(field));
  return { destination: name, needs, formulas };
}

/** Also gives the built-in destination of each rule that publishes. */
export function resolveRules(
  raw: RawRules,
  channels: Names<Channel>,
  destinations: Names<DeclaredDestination>,
  at: Resolver,
): { rules: Rule[]; eventDestinations: RuleEventDestination[] } {
  const eventDestinations: RuleEventDestination[] = [];
  const rules = at.each(raw, (name, { object, on, when, send, publish }, here): Rule | undefined => {
    const channel = here.at('object').find(channels, object, 'object or event');
    if (!channel) return undefined;
    if (send.length === 0 && !publish) here.mistake('This rule does nothing. Give it send, publish or both.');
    if (on.includes('becomes-true') && !when) here.at('on').mistake('becomes-true needs a when.');
    if (channel.kind === 'event' && on.includes('delete')) here.at('on').mistake('A platform event is never deleted.');

    const targets = here.at('send').findAll(destinations, send, 'destination');
    const writer = on.includes('delete') && targets.find(({ type }) => type === 'salesforce');
    if (writer) here.at('on').mistake(`${writer.name} writes fields to an org, where a delete would be an update.`);
    const routes = targets.map((destination) => sendRoute(destination, channel, here.at('send')));
    const event = publish && publishedEvent(publish.event, channels, here.at('publish', 'event'));
    if (publish && event) {
      const destination = {
        ...DEFAULT_POLICY,
        name: ruleEventDestination(name),
        type: 'rule-event',
        channel,
        event,
      } as const;
      const cycle = findCycle(eventDestinations, destination);
      if (cycle) here.at('publish').mistake(`These rules would publish for ever: ${cycle.join(' → ')}.`);
      else eventDestinations.push(destination);
      routes.push(publishRoute(destination, publish.fields, here.at('publish')));
    }
    const condition = when ? resolveFormula(when, channel, 'boolean', here.at('when')) : undefined;
    return { name, channel, on: new Set(on), when: condition, routes };
  });
  return { rules, eventDestinations };
}
