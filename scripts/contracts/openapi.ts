import { STATUS_CODES } from 'node:http';
import { MAX_REQUEST_EVENTS } from '../../src/ingest/request-body.ts';
import { PROBLEM_STATUS } from '../../src/model/problem.ts';
import type { Operation } from '../../src/operations/operation.ts';
import { OPERATIONS } from '../../src/operations/table.ts';
import type { JsonSchema } from './settings-tree.ts';
import { eventInput, problem, receipts, toJsonSchema } from './shapes.ts';

const DESCRIPTION = `The hub's own API. A client's secret is its bearer token. Numbers keep all their digits, which may be more than a \
double holds. Salesforce's paths, /services and /cometd, follow Salesforce's contracts and are not listed here.`;

const READERS = 'Needs an admin or a read-only client.';
const STATUSES = [...new Set(Object.values(PROBLEM_STATUS))];

const schemaNamed = (name: string): JsonSchema => ({ $ref: `#/components/schemas/${name}` });
const content = (type: string, schema: JsonSchema = { type: 'string' }): object => ({
  content: { [type]: { schema } },
});

function refusals(statuses: readonly number[]): object {
  return Object.fromEntries(statuses.map((status) => [status, { $ref: `#/components/responses/Problem${status}` }]));
}

function problemResponse(status: number): object {
  const codes = Object.entries(PROBLEM_STATUS).flatMap(([code, its]) => (its === status ? [code] : []));
  const narrowed = { type: 'object', properties: { status: { const: status }, code: { enum: codes } } };
  return {
    description: `${STATUS_CODES[status]}: ${codes.join(', ')}`,
    ...content('application/problem+json', { allOf: [schemaNamed('Problem'), narrowed] }),
  };
}

/** Any call that needs a secret may get these. `default` stands for the rest. */
const USUAL_REFUSALS = {
  ...refusals([400, 401, 403, 429, 503]),
  default: { $ref: '#/components/responses/Problem' },
};

function describeOperation(operationId: string, operation: Operation): object {
  const { method, path, summary, access, produces } = operation;
  const input = toJsonSchema(operation.input, 'input');
  const required = (input.required ?? []) as string[];
  const members = Object.entries(input.properties as Record<string, JsonSchema>);
  const inPath = (name: string): boolean => path.includes(`{${name}}`);
  const inBody = members.filter(([name]) => method === 'POST' && !inPath(name));
  const body = { ...input, properties: Object.fromEntries(inBody), required: required.filter((name) => !inPath(name)) };
  return {
    operationId,
    summary,
    description: access === 'client' ? undefined : method === 'GET' ? READERS : 'Needs an admin.',
    tags: [path.split(/[/.]/)[2]],
    parameters: members
      .filter((member) => !inBody.includes(member))
      .map(([name, { description, ...schema }]) => ({
        name,
        in: inPath(name) ? 'path' : 'query',
        required: required.includes(name),
        description,
        schema,
      })),
    requestBody:
      inBody.length > 0 ? { required: body.required.length > 0, ...content('application/json', body) } : undefined,
    responses: {
      200: {
        description: 'Done',
        ...(produces
          ? content(produces.split(';')[0] as string)
          : content('application/json', toJsonSchema(operation.output, 'output'))),
      },
      ...USUAL_REFUSALS,
    },
  };
}

const publish = {
  operationId: 'publishEvents',
  summary: 'Publish events. Needs the right to publish',
  description: 'After a 4xx, nothing is stored. After a 503 some may be, so send them again under the same event IDs.',
  tags: ['events'],
  parameters: [{ name: 'name', in: 'path', required: true, schema: { type: 'string' } }],
  requestBody: {
    required: true,
    content: {
      'application/json': {
        schema: {
          oneOf: [schemaNamed('Event'), { type: 'array', items: schemaNamed('Event'), maxItems: MAX_REQUEST_EVENTS }],
        },
      },
      'application/x-ndjson': { schema: { type: 'string', description: 'One event a line' } },
    },
  },
  responses: {
    202: { description: 'The events are durable', ...content('application/json', toJsonSchema(receipts, 'output')) },
    ...refusals([404, 413, 415, 422]),
    ...USUAL_REFUSALS,
  },
};

function monitoring(operationId: string, summary: string, others: object, security?: []): object {
  const responses = { 200: { description: 'Done', ...content('text/plain') }, ...others };
  return { get: { operationId, summary, tags: ['monitoring'], security, responses } };
}

export function openApi(version: string): object {
  const paths: Record<string, object> = { '/v1/events/{name}': { post: publish } };
  for (const [name, operation] of Object.entries<Operation>(OPERATIONS)) {
    const { method, path } = operation;
    paths[path] = { ...paths[path], [method.toLowerCase()]: describeOperation(name, operation) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Postrider', version, description: DESCRIPTION, license: { name: 'MIT', identifier: 'MIT' } },
    servers: [{ url: 'http://127.0.0.1:8080' }],
    security: [{ secret: [] }],
    paths: {
      ...paths,
      '/metrics': monitoring('metrics', `Metrics for Prometheus. ${READERS}`, USUAL_REFUSALS),
      '/healthz': monitoring('health', 'Whether the process answers', {}, []),
      '/readyz': monitoring('readiness', 'Whether the hub takes events', refusals([503]), []),
    },
    components: {
      securitySchemes: { secret: { type: 'http', scheme: 'bearer' } },
      schemas: { Event: toJsonSchema(eventInput, 'input'), Problem: toJsonSchema(problem, 'output') },
      responses: {
        Problem: { description: 'A refusal', ...content('application/problem+json', schemaNamed('Problem')) },
        ...Object.fromEntries(STATUSES.map((status) => [`Problem${status}`, problemResponse(status)])),
      },
    },
  };
}
