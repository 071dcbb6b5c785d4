import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../model/problem.ts';
import { SqliteConnection, type SqliteStep } from './sqlite-connection.ts';

export type WorkerRequest = readonly SqliteStep[] | 'close';
export type WorkerReply = { readonly rows: unknown[][] } | { readonly error: string };

const port = parentPort as MessagePort;
let connection: SqliteConnection | undefined;

port.on('message', (request: WorkerRequest) => {
  if (request === 'close') {
    connection?.close();
    return port.close();
  }
  try {
    connection ??= new SqliteConnection(workerData.file, workerData.tuning);
    port.postMessage({ rows: connection.execute(request) } satisfies WorkerReply);
  } catch (error) {
    port.postMessage({ error: messageOf(error) } satisfies WorkerReply);
  }
});
