import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { installJars } from './maven.ts';
import { run } from './run.ts';

/** Runs a script with Kafka's own producer. `Produce.java` has the commands. */
export async function produceWithJava(brokers: readonly string[], script: string[][], folder: string): Promise<void> {
  const classPath = await installJars(new URL('kafka.pom.xml', import.meta.url));
  const file = join(folder, 'produce.tsv');
  await writeFile(file, script.map((words) => words.join('\t')).join('\n'));
  const program = fileURLToPath(new URL('Produce.java', import.meta.url));
  const options = ['-XX:TieredStopAtLevel=1', '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn', '-cp', classPath];
  await run('java', [...options, program, brokers.join(), file]);
}
