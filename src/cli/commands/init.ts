import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { derivedSalesforceId } from '../../model/salesforce-id.ts';
import { examples, JSON_OPTION } from '../arguments.ts';
import { configOption } from '../config-file.ts';
import { CommandError } from '../exit.ts';
import { report } from '../output.ts';

const secret = (): string => randomBytes(24).toString('hex');

function starterConfig(): string {
  return `# This file holds secrets. To keep it in version control, write each as "\${NAME}" and set NAME in the environment.
listen: { host: 127.0.0.1, port: 8080 }
dataDir: ./data
organizationId: ${derivedSalesforceId('00D', secret())} # Listeners check this. Use your old org's ID to keep them unchanged.

# kafka: { brokers: [localhost:9092] }
# database: postgres://postrider@localhost/postrider

clients:
  crm: { secret: ${secret()}, publish: [Opportunity] }
  ops: { secret: ${secret()}, admin: true }

objects:
  Opportunity:
    fields: # text, number, integer, boolean, date, datetime or id
      Name: { type: text, required: true }
      StageName: text
      Amount: number
      OrderNumber__c: text
    keys:
      order_number: { fields: [OrderNumber__c], onDuplicate: hold }

destinations:
  erp:
    type: outbound-message
    url: http://127.0.0.1:9000/
    object: Opportunity
    fields: [Name, Amount, OrderNumber__c]

rules:
  won:
    object: Opportunity
    on: becomes-true
    when: StageName = "Closed Won"
    send: [erp]
`;
}

export function init(program: Command): void {
  program
    .command('init')
    .description('write a working config with fresh secrets')
    .addOption(configOption())
    .option(...JSON_OPTION)
    .addHelpText('after', examples('init', 'init --config orders.yaml'))
    .action(async (options: { config: string; json?: boolean }) => {
      const file = options.config;
      await writeFile(file, starterConfig(), { flag: 'wx', mode: 0o600 }).catch((error: NodeJS.ErrnoException) => {
        throw error.code === 'EEXIST' ? new CommandError(`${file} exists already, and was left as it is.`) : error;
      });
      const config = file === 'postrider.yaml' ? '' : ` --config ${file}`;
      report(options, { file }, () => [
        `Wrote ${file}. Try these, each in a terminal of its own:`,
        '',
        `  postrider serve${config}`,
        '  postrider listen --port 9000',
        `  echo '{"Name": "Acme", "StageName": "Closed Won", "Amount": 1200}' | postrider publish Opportunity -${config}`,
      ]);
    });
}
