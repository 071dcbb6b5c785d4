import { type ExecFileOptions, execFile } from 'node:child_process';

/** Runs a program to its end and gives what it printed. A failure quotes its output. */
export function run(command: string, args: readonly string[], options: ExecFileOptions = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(command, args, { ...options, encoding: 'utf8' }, (error, stdout) => {
      if (!error) resolve(stdout.trim());
      else if (error.code === 'ENOENT')
        reject(new Error(`${command} is not installed. See .ci/run for what is needed.`));
      else reject(new Error(`${error.message}\n${stdout}`));
    });
  });
}
