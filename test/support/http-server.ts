import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Runs any kind of server on a free loopback port until the test ends, and gives the port. */
export async function listenForTest(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return server.address().port;
}

/** An HTTP server that keeps each request and lets `answer(response, request, count)` reply to it. */
export async function scriptedServer(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = (await buffer(request)).toString();
    const seen = { url: request.url, headers: request.headers, socket: request.socket, body };
    answer(response, seen, requests.push(seen));
  });
  return { url: `http://127.0.0.1:${await listenForTest(server)}`, requests, server };
}
