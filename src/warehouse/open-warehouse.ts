import type { WarehouseSettings } from '../config/sections/warehouse.ts';
import { formatDuration, SECOND } from '../model/duration.ts';
import { messageOf, Problem } from '../model/problem.ts';
import { printable } from '../model/values.ts';
import type { Connection, Row, Warehouse } from './warehouse.ts';

const PULSE = 10 * SECOND;

async function connectTo(settings: WarehouseSettings, signal: AbortSignal): Promise<Connection> {
  if (settings.type === 'duckdb') return (await import('./duckdb.ts')).connectDuckDb(settings, signal);
  return (await import('./snowflake.ts')).connectSnowflake(settings, signal);
}

/** Connects only when it is first used, so that an outage of the warehouse never keeps the hub from starting. */
export function openWarehouse(settings: WarehouseSettings): Warehouse {
  const name = settings.type === 'duckdb' ? 'DuckDB' : 'Snowflake';
  const sessions = new Set<AbortController>();
  const failure = (cause: unknown, signal: AbortSignal): Problem =>
    new Problem('unavailable', `${name}: ${printable(messageOf(signal.reason ?? cause)).slice(0, 1000)}`, { cause });

  return {
    async connect(watcher = {}) {
      const until = watcher.signal;
      const controller = new AbortController();
      const { signal } = controller;
      const cancel = (): void => controller.abort(new Error('the work was cancelled'));
      const expire = (): void =>
        controller.abort(new Error(`no answer within ${formatDuration(settings.timeout)} (warehouse.timeout)`));
      const release = (): void => {
        sessions.delete(controller);
        until?.removeEventListener('abort', cancel);
      };
      sessions.add(controller);
      until?.addEventListener('abort', cancel);
      if (until?.aborted) cancel();

      const connecting = setTimeout(expire, settings.timeout);
      const connection = await connectTo(settings, signal)
        .catch((error) => {
          release();
          throw failure(error, signal);
        })
        .finally(() => clearTimeout(connecting));
      return {
        ...connection,
        async *pages(statement, params = []): AsyncGenerator<Row[]> {
          let deadline = setTimeout(expire, settings.timeout);
          const pulse = setInterval(() => watcher.progress?.(), PULSE);
          try {
            watcher.progress?.();
            signal.throwIfAborted();
            for await (const page of connection.pages(statement, params, signal)) {
              // The reader's own time does not count.
              clearTimeout(deadline);
              yield page;
              signal.throwIfAborted();
              deadline = setTimeout(expire, settings.timeout);
            }
          } catch (error) {
            throw failure(error, signal);
          } finally {
            clearInterval(pulse);
            clearTimeout(deadline);
          }
        },
        close: () => connection.close().finally(release),
      };
    },
    async close() {
      for (const session of sessions) session.abort(new Error('the hub is stopping or has a new config'));
    },
  };
}
