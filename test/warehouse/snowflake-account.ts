// Run by `npm run test:snowflake`. Each test makes a schema of its own in the account, and drops it.
import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { warehouseConformance } from './conformance.ts';
import { placeOf } from './place.ts';

const env = (name: string) => process.env[`SNOWFLAKE_${name}`] || undefined;

const keyPath = env('PRIVATE_KEY_PATH');
const missing = ['ACCOUNT', 'USERNAME', 'DATABASE'].filter((name) => !env(name)).map((name) => `SNOWFLAKE_${name}`);
if (!keyPath && !env('TOKEN')) missing.push('SNOWFLAKE_PRIVATE_KEY_PATH or SNOWFLAKE_TOKEN');
if (missing.length > 0)
  throw new Error(`Name the account to test on: set ${missing.join(', ')}. See docs/snowflake.md.`);

const account = {
  type: 'snowflake',
  account: env('ACCOUNT'),
  username: env('USERNAME'),
  privateKeyPath: keyPath && resolve(keyPath),
  privateKeyPass: env('PRIVATE_KEY_PASS'),
  token: env('TOKEN'),
  database: env('DATABASE'),
  warehouse: env('WAREHOUSE'),
  role: env('ROLE'),
  accessUrl: env('ACCESS_URL'),
};

warehouseConformance(async () => {
  const schema = `POSTRIDER_TEST_${randomBytes(4).toString('hex').toUpperCase()}`;
  const { sql } = placeOf({ ...account, schema: 'PUBLIC' });
  await sql(`CREATE SCHEMA ${schema}`);
  onTestFinished(async () => void (await sql(`DROP SCHEMA ${schema} CASCADE`)));
  return placeOf({ ...account, schema });
});
