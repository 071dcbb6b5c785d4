import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { parse } from 'yaml';
import { ROOT } from '../support/markdown.ts';

export const contract = (name: string) => JSON.parse(readFileSync(join(ROOT, 'contracts', name), 'utf8'));

/** The contracts leave room for members to come, but those of today must all be in them. */
function closed(document: object) {
  return JSON.parse(JSON.stringify(document), (_, value) =>
    value?.type === 'object' && value.properties && value.required ? { additionalProperties: false, ...value } : value,
  );
}

/** Gives a function that lists what is wrong with a value, by the schema at a path in a document. */
function checker(ajv, document: object) {
  addFormats(ajv).addSchema(document, 'document');
  return (path: (string | number)[], value: unknown) => {
    const pointer = path.map((part) => `/${encodeURIComponent(String(part).replaceAll('/', '~1'))}`).join('');
    const validate = ajv.getSchema(`document#${pointer}`);
    if (!validate) return [`The contract has no ${path.join(' ')}`];
    return validate(value)
      ? []
      : validate.errors.map((error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`);
  };
}

export const openApiFaults = checker(new Ajv2020({ strict: false }), closed(contract('openapi.json')));

const asyncApiFaults = checker(new Ajv({ strict: false }), closed(contract('asyncapi.json')));
export const messageFaults = (name: string, payload: unknown) =>
  asyncApiFaults(['components', 'messages', name, 'payload'], payload);

const configFaults = checker(new Ajv({ allowUnionTypes: true }), contract('config.schema.json'));
/** What an editor would underline. */
export const editorFaults = (yaml: string) => configFaults([], parse(yaml, { merge: true }));
