// faye's own server with its memory engine. Arguments: a port and the path to serve.
import { createServer } from 'node:http';
import faye from 'faye';

const [port, mount] = process.argv.slice(2);
const server = createServer((_request, response) => response.end('ok'));
new faye.NodeAdapter({ mount, timeout: 110 }).attach(server);
server.listen(Number(port), '127.0.0.1');
