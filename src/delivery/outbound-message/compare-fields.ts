import { CHANGE_TYPE, type OutboundMessageDestination, REPLAY_ID } from '../../config/destination.ts';
import type { Channel, Field } from '../../model/channel.ts';
import type { FieldTypeName } from '../../model/field-types.ts';
import { Names } from '../../model/names.ts';
import { inWireOrder } from './contract.ts';
import type { ContractField } from './read-wsdl.ts';

/** An `error` breaks the contract, a `warning` does for some values, and a `note` is what a WSDL cannot settle. */
export interface Difference {
  readonly level: 'error' | 'warning' | 'note';
  readonly message: string;
}

interface Expectation {
  /** The type to declare. */
  readonly best: FieldTypeName;
  /** Other types whose values the listener can read, and the catch with any of them. */
  readonly catches?: Partial<Record<FieldTypeName, string | null>>;
}

const AN_ID = 'each value must be a Salesforce ID of 18 characters';
const AS_TEXT = 'the listener gets its values as text';

/** By the contract's type. */
const EXPECTATIONS = new Map<string, Expectation>([
  [
    'string',
    {
      best: 'text',
      catches: {
        id: null,
        integer: null,
        boolean: AS_TEXT,
        date: AS_TEXT,
        datetime: AS_TEXT,
        number: `${AS_TEXT}, such as 1.0E7`,
      },
    },
  ],
  ['ID', { best: 'id', catches: { id: AN_ID, text: AN_ID } }],
  ['double', { best: 'number', catches: { integer: 'the listener rounds values of more than 15 digits' } }],
  [
    'decimal',
    {
      best: 'number',
      catches: { integer: null, number: 'a large or small value is written like 1.0E7, which is no decimal' },
    },
  ],
  ['long', { best: 'integer' }],
  ['int', { best: 'integer', catches: { integer: 'each value must fit in 32 bits' } }],
  ['boolean', { best: 'boolean' }],
  ['date', { best: 'date' }],
  ['dateTime', { best: 'datetime' }],
]);

function expectationOf(type: string): Expectation {
  return EXPECTATIONS.get(type) ?? { best: 'text', catches: { text: `each value must be a valid ${type}` } };
}

export function settingOf(channel: Channel): string {
  return `${channel.kind}s.${channel.name}`;
}

function compareTypes(field: Field, expected: ContractField, declaredAt: string): Difference[] {
  const { best, catches } = expectationOf(expected.type);
  const snag = catches?.[field.type];
  const found = `${field.name} is ${field.type} here and ${expected.type} in the WSDL`;
  const advice = `Give it the type ${best} in ${declaredAt}.`;
  if (field.type === best) return snag ? [{ level: 'note', message: `${found}: ${snag}.` }] : [];
  if (snag === null) return [];
  return [
    snag
      ? { level: 'warning', message: `${found}: ${snag}. ${advice}` }
      : { level: 'error', message: `${found}. ${advice}` },
  ];
}

export function compareFields(
  destination: OutboundMessageDestination,
  contract: readonly ContractField[],
): Difference[] {
  const declaredAt = `${settingOf(destination.channel)}.fields`;
  const chosenAt = `destinations.${destination.name}.fields`;
  const sent = new Names(inWireOrder(destination.fields));
  const available = new Names([REPLAY_ID, CHANGE_TYPE, ...destination.channel.fields.all]);
  const expected = new Names(contract);

  const ofExpected = contract.flatMap((wanted): Difference[] => {
    const { name, type, required } = wanted;
    const field = sent.get(name);
    if (!field) {
      const advice = available.get(name)
        ? `Add it to ${chosenAt}.`
        : `Add "${name}: ${expectationOf(type).best}" to ${declaredAt}, and to ${chosenAt} if that is set.`;
      const message = `The listener expects ${name}, and may clear its copy since it is never sent. ${advice}`;
      return [{ level: required ? 'error' : 'warning', message }];
    }
    const differences = compareTypes(field, wanted, declaredAt);
    if (field.name !== name) {
      const message = `${field.name} is spelt ${name} in the WSDL, and XML minds letter case. Rename it in ${declaredAt}.`;
      differences.push({ level: 'error', message });
    }
    if (required && !field.required && field !== REPLAY_ID && field !== CHANGE_TYPE) {
      const message = `The listener requires ${name}, which is left out when null. Set required: true on it in ${declaredAt}.`;
      differences.push({ level: 'warning', message });
    }
    return differences;
  });

  const shared = sent.all.filter(({ name }) => expected.get(name)?.name === name).map(({ name }) => name);
  const ofSent = sent.all
    .filter(({ name }) => !expected.get(name))
    .map(({ name }): Difference => {
      const advice = `Leave it out of ${chosenAt}, or rebuild the listener from the hub's WSDL.`;
      return {
        level: 'error',
        message: `${name} is sent but is not in the WSDL, and a strict listener refuses it. ${advice}`,
      };
    });
  if (String(shared) !== String(contract.map(({ name }) => name).filter((name) => shared.includes(name)))) {
    const advice = "If the listener minds, rebuild it from the hub's WSDL.";
    ofSent.push({
      level: 'warning',
      message: `The WSDL has its fields in another order than they are sent in: ${shared.join(', ')}. ${advice}`,
    });
  }
  return [...ofExpected, ...ofSent];
}
