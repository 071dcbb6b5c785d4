import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { DEAL } from './hubs.ts';
import { placeOf } from './place.ts';

const resolve = (settings: object) => placeOf(settings).access({}, { objects: { Deal: DEAL } }).config.warehouse;
const SNOWFLAKE = { type: 'snowflake', account: 'a', username: 'u', database: 'd', schema: 's' };
const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const ENCRYPTED = privateKey.export({ type: 'pkcs8', format: 'pem', cipher: 'aes-256-cbc', passphrase: 'right' });

test.each([
  [{ type: 'oracle' }, 'Must be duckdb or snowflake'],
  [{ type: 'duckdb', mirror: { objects: ['Dael'] } }, 'Did you mean Deal?'],
  [{ type: 'duckdb', audit: { schedule: 'daily' } }, 'cron pattern'],
  [{ type: 'duckdb', audit: { timezone: 'Mars/Olympus' } }, 'known timezone'],
  [{ type: 'duckdb', audit: { schedule: '0 0 30 2 *' } }, 'never comes'],
  [{ type: 'duckdb', audit: { tables: { 'a.b.c.d': {} } } }, 'DATABASE.SCHEMA.TABLE'],
  [{ type: 'duckdb', mirror: { objects: 'Deal' }, audit: { tables: { DEAL: {} } } }, 'audited already'],
  [SNOWFLAKE, 'Give one of privateKeyPath, privateKey and token'],
  [{ ...SNOWFLAKE, privateKeyPath: 'nowhere.p8' }, 'Cannot read the file'],
  [{ ...SNOWFLAKE, privateKey: ENCRYPTED, privateKeyPass: 'wrong' }, 'not its passphrase'],
])('mistake %# in the settings is named', (settings, message) => {
  expect(() => resolve(settings)).toThrow(message);
});

test('an encrypted key is opened with its passphrase', () => {
  expect(resolve({ ...SNOWFLAKE, privateKey: ENCRYPTED, privateKeyPass: 'right' }).privateKey).toBe(
    privateKey.export({ type: 'pkcs8', format: 'pem' }),
  );
});
