import { createRequire } from 'node:module';
import { OPERATIONS } from '../../src/operations/table.ts';
import { asyncApi } from './asyncapi.ts';
import { configJsonSchema, configurationPage } from './configuration.ts';
import { openApi } from './openapi.ts';
import { SAMPLES } from './samples.ts';

const { version } = createRequire(import.meta.url)('../../package.json');

function routesModule(): string {
  const routes = Object.entries(OPERATIONS).map(
    ([name, { method, path }]) => `  ${name}: { method: '${method}', path: '${path}' },\n`,
  );
  return `import type { Route } from '../operations/request.ts';
import type { OperationName } from '../operations/table.ts';

/** Written by \`npm run contracts\`. The operation table itself would load most of the server into every command. */
export const ROUTES: Record<OperationName, Route> = {
${routes.join('')}};
`;
}

/** The text of every generated file, by its path in the project. */
export function generatedFiles(): [path: string, text: string][] {
  return Object.entries<unknown>({
    'contracts/openapi.json': openApi(version),
    'contracts/asyncapi.json': asyncApi(version),
    'contracts/config.schema.json': configJsonSchema(),
    ...Object.fromEntries(Object.entries(SAMPLES).map(([name, sample]) => [`contracts/samples/${name}`, sample])),
    'docs/configuration.md': configurationPage(),
    'src/cli/routes.ts': routesModule(),
  }).map(([path, content]) => [path, typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`]);
}
