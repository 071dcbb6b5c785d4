import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { freePorts } from '../../services/free-ports.ts';
import { type KafkaCluster, startKafka } from '../../services/kafka.ts';
import { withAdmin } from '../../services/kafka-admin.ts';
import { run } from '../../services/run.ts';
import { logEvents, storedIds } from '../../support/log-events.ts';
import { openChannel } from './open-channel.ts';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

const folder = await mkdtemp(join(tmpdir(), 'postrider-tls-'));
const [tlsPort, saslPort, bothPort] = await freePorts(3);
const password = 'a-long-secret-phrase';
const login = (mechanism) => ({ mechanism, username: 'hub', password });

async function certificate(name) {
  const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
  await run('openssl', `${request} -keyout ${name}.key -out ${name}.crt`.split(' '), { cwd: folder });
  const [key, cert] = await Promise.all(['key', 'crt'].map((end) => readFile(join(folder, `${name}.${end}`), 'utf8')));
  await writeFile(join(folder, `${name}.pem`), key + cert);
  return { key, cert };
}

const [broker, hub] = await Promise.all([certificate('broker'), certificate('hub')]);
const ca = broker.cert;
let cluster: KafkaCluster;

beforeAll(async () => {
  const modules = 'org.apache.kafka.common.security';
  const plain = `${modules}.plain.PlainLoginModule required user_hub="${password}";`;
  const scram = `${modules}.scram.ScramLoginModule required;`;
  cluster = await startKafka({
    formatArgs: [256, 512].map((bits) => `--add-scram=SCRAM-SHA-${bits}=[name=hub,password="${password}"]`),
    properties: ({ listeners }) => ({
      listeners: `${listeners},TLS://127.0.0.1:${tlsPort},SASL://127.0.0.1:${saslPort},BOTH://127.0.0.1:${bothPort}`,
      'listener.security.protocol.map':
        'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,TLS:SSL,SASL:SASL_PLAINTEXT,BOTH:SASL_SSL',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': join(folder, 'broker.pem'),
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': join(folder, 'hub.crt'),
      'listener.name.tls.ssl.client.auth': 'required',
      'listener.name.sasl.sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl.plain.sasl.jaas.config': plain,
      'listener.name.both.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
      'listener.name.both.plain.sasl.jaas.config': plain,
      'listener.name.both.scram-sha-256.sasl.jaas.config': scram,
      'listener.name.both.scram-sha-512.sasl.jaas.config': scram,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:CN=hub',
    }),
  });
  // These are the rights that docs/kafka.md asks for.
  const acl = ['CREATE', 'DESCRIBE', 'DESCRIBE_CONFIGS', 'READ', 'WRITE', 'DELETE'].map((right) => ({
    resourceType: AclResourceTypes.TOPIC,
    resourceName: 'ours',
    resourcePatternType: ResourcePatternTypes.PREFIXED,
    principal: 'User:hub',
    host: '*',
    operation: AclOperationTypes[right],
    permissionType: AclPermissionTypes.ALLOW,
  }));
  await withAdmin(cluster.brokers, (admin) => admin.createAcls({ acl }));
});

afterAll(async () => {
  await cluster?.close();
  await rm(folder, { recursive: true });
});

const open = (port, rest) => openChannel({ brokers: [`127.0.0.1:${port}`], topicPrefix: 'ours', ...rest });

test.each([
  ['a client certificate', tlsPort, { tls: { ca, ...hub } }],
  ['PLAIN', saslPort, { sasl: login('plain') }],
  ['PLAIN over TLS', bothPort, { tls: { ca }, sasl: login('plain') }],
  ['SCRAM-SHA-256 over TLS', bothPort, { tls: { ca }, sasl: login('scram-sha-256') }],
  ['SCRAM-SHA-512 over TLS', bothPort, { tls: { ca }, sasl: login('scram-sha-512') }],
])('the log works with %s', async (name, port, security) => {
  const topicPrefix = `ours-${name.replaceAll(' ', '-')}`;
  // The broker applies new rights a moment after it has taken them.
  const orders = await vi.waitFor(() => open(port, { topicPrefix, ...security }), { timeout: 20_000, interval: 2000 });
  await orders.append(logEvents('a', 3));
  await orders.trim(1);
  expect(await storedIds(orders)).toEqual(['a1', 'a2']);
});

test.concurrent.for([
  [
    'a wrong PLAIN password',
    saslPort,
    { sasl: { ...login('plain'), password: 'wrong' } },
    /Invalid username or password/,
  ],
  [
    'a wrong SCRAM password',
    bothPort,
    { tls: { ca }, sasl: { ...login('scram-sha-512'), password: 'wrong' } },
    /invalid credentials/,
  ],
  [
    'a mechanism that is not offered',
    saslPort,
    { sasl: login('scram-sha-256') },
    /does not offer that kafka.sasl.mechanism/,
  ],
  ['no login', saslPort, {}, /set kafka.tls or kafka.sasl/],
  ['a login that is not expected', tlsPort, { tls: { ca, ...hub }, sasl: login('plain') }, /expects no SASL/],
  ['no TLS', tlsPort, {}, /set kafka.tls or kafka.sasl/],
  ['TLS that is not expected', saslPort, { tls: { ca } }, /TLS/],
  ['a broker whose certificate is not trusted', bothPort, { tls: {}, sasl: login('plain') }, /self-signed certificate/],
  ['no client certificate', tlsPort, { tls: { ca } }, /certificate/],
])('%s is refused with the cause', async ([, port, security, cause], { expect }) => {
  const { message } = await open(port, security).catch((error) => error);
  expect(message).toContain(`Cannot connect to Kafka: 127.0.0.1:${port}`);
  expect(message).toMatch(cause);
  expect(message).not.toContain(password);
});

test('a topic that the user has no rights to is refused with the rights that it needs', async () => {
  await expect(open(saslPort, { sasl: login('plain'), topicPrefix: 'theirs' })).rejects.toThrow(
    'needs the rights Create',
  );
});
