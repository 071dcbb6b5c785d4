import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { CASES } from '../../bench/cases.ts';
import { CONTENDERS } from '../../bench/contenders.ts';
import { Driver } from '../../bench/driver.ts';
import { Listener } from '../../bench/listener.ts';
import { newOrder } from '../../bench/load.ts';
import { report } from '../../bench/report.ts';
import { Tally } from '../../bench/tally.ts';

/** Drives a relay that passes on what `alter` makes of each request's events. */
async function relay(alter, answer = (response) => response.end()) {
  const tally = new Tally(1, 1000);
  const listener = new Listener(tally);
  const [url] = await listener.start();
  const server = createServer(async (request, response) => {
    const events = JSON.parse(Buffer.concat(await request.toArray()));
    await fetch(url, { method: 'POST', body: JSON.stringify(alter(events)) });
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
    listener.close();
  });
  return new Driver({
    port: server.address().port,
    server: { pid: process.pid },
    tally,
    listener,
    scale: 1,
    readyAfter: 0,
  });
}

const load = { events: 30, perRequest: 10, connections: 2 };
const same = (events) => events;

test('the usual event is 200 bytes', () => {
  expect(JSON.stringify(newOrder(7))).toHaveLength(200);
});

test.each([
  ['no body', (response) => response.writeHead(204).end()],
  ['a long body', (response) => response.end('x'.repeat(300_000))],
  ['a chunked body', (response) => response.write('x'.repeat(300_000), () => response.end('y'))],
])('a contender that delivers everything and answers with %s is measured', async (_, answer) => {
  const driver = await relay(same, answer);
  expect((await driver.flood(load))['messages/s']).toBeGreaterThan(0);
  expect((await driver.pace(load, 1000)).filter((latency) => latency > 0)).toHaveLength(30);
});

test.each([
  ['loses', (events) => events.slice(1), '3 missing and 0 doubled'],
  ['doubles', (events) => [...events, events[0]], '0 missing and 3 doubled'],
  ['loses one and doubles another', (events) => events.with(0, events[1]), '3 missing and 3 doubled'],
])('a contender that %s fails', async (_, alter, message) => {
  await expect((await relay(alter)).flood(load)).rejects.toThrow(message);
});

test('a refused publish fails with the answer', async () => {
  const driver = await relay(same, (response) => response.writeHead(503).end('busy'));
  await expect(driver.flood(load)).rejects.toThrow('HTTP/1.1 503');
});

test("the report gives the median, the range and the hub's ratio to each peer", () => {
  const [benchCase] = CASES;
  const result = (name, rates) => ({
    benchCase,
    contender: CONTENDERS.find((contender) => contender.name === name),
    trials: rates.map((rate) => ({ 'messages/s': rate })),
  });
  const text = report(benchCase, [result('embedded', [900, 500, 600]), result('camel', [100, 300])]);
  expect(text.replace(/ +/g, ' ')).toContain('| embedded | 600 | 500 to 900 | 3.00 |\n| camel | 200 | 100 to 300 | |');
});
