import { stringify } from 'yaml';
import type { OrgLogin } from '../../config/sections/org-login.ts';
import { Names } from '../../model/names.ts';
import { Org } from '../../org/org.ts';
import { type DescribedField, type Description, describe, hubType, streamedFields } from './describe.ts';

/** The hub supplies these itself. */
const RESERVED = new Set(['Id', 'ReplayId', 'ChangeType', 'EventUuid']);

function chosenFields(description: Description, wanted?: readonly string[]): DescribedField[] {
  const usable = new Names(streamedFields(description).filter(({ name }) => !RESERVED.has(name)));
  return (wanted?.filter((name) => name.toLowerCase() !== 'id') ?? usable.all.map(({ name }) => name)).map((name) => {
    const field = usable.get(name);
    if (!field)
      throw new Error(`${description.name} has no field ${name} that a source can follow. ${usable.hint(name)}`);
    return field;
  });
}

/** The `objects` and `events` of a config. No field is required, since an org's older rows often break its own rules. */
export async function writeConfig(
  login: OrgLogin,
  names: readonly string[],
  fields?: readonly string[],
): Promise<string> {
  const org = new Org(login);
  const config: Record<string, Record<string, object>> = {};
  try {
    for (const name of names) {
      const description = await describe(org, name);
      const part = description.name.endsWith('__e') ? 'events' : 'objects';
      const types = chosenFields(description, fields).map((field) => [field.name, hubType(field)]);
      config[part] = { ...config[part], [description.name]: { fields: Object.fromEntries(types) } };
    }
    return stringify(config).trimEnd();
  } finally {
    await org.close();
  }
}
