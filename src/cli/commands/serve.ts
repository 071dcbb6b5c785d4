import type { Command } from 'commander';
import type { Logger } from 'pino';
import { messageOf } from '../../model/problem.ts';
import { tuneHeap } from '../../runtime/heap.ts';
import { examples } from '../arguments.ts';
import { configOption, readConfig } from '../config-file.ts';
import { stopSignal } from '../stop-signal.ts';

async function createLogger(level: string): Promise<Logger> {
  const { pino } = await import('pino');
  if (!process.stdout.isTTY) return pino({ level });
  const { PinoPretty } = await import('pino-pretty');
  return pino({ level }, PinoPretty({ ignore: 'pid,hostname', singleLine: true, sync: true }));
}

export function serve(program: Command): void {
  program
    .command('serve')
    .description('run the hub')
    .addOption(configOption())
    .addOption(
      program
        .createOption('--log-level <level>', 'how much to log')
        .choices(['debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .addHelpText('after', examples('serve', 'serve --config /etc/postrider.yaml'))
    .action(async (options: { config: string; logLevel: string }) => {
      const [config, logger, { startHub }] = await Promise.all([
        readConfig(options.config),
        createLogger(options.logLevel),
        import('../../hub.ts'),
      ]);
      tuneHeap({ roomy: config.database !== undefined });
      const hub = await startHub(config, { logger });
      process.on('SIGHUP', () => {
        hub.reload().catch((error) => logger.error(`The config was not reloaded. ${messageOf(error)}`));
      });
      const stopping = stopSignal();
      logger.info({ url: hub.url }, `Postrider is listening on ${hub.url}`);
      logger.info(`Stopping on ${await stopping}.`);
      await hub.stop();
      logger.info('Stopped.');
      // Snowflake's driver may still be retrying a statement, which nothing can cancel.
      setTimeout(() => process.exit(), 1000).unref();
    });
}
