import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ServerCommand {
  readonly command: string;
  readonly args: readonly string[];
  readonly options?: SpawnOptions;
  /** The file that takes its output. */
  readonly log: string;
  /** Asked until it is true, with what this run has printed. A rejection means not yet. */
  readonly isReady: (output: string) => boolean | Promise<boolean>;
  readonly stopSignal?: NodeJS.Signals;
  readonly killSignal?: NodeJS.Signals;
}

const START_TIMEOUT = 240_000;

const running = new Set<ServerProcess>();
process.on('exit', () => {
  for (const server of running) void server.kill();
});

/** A server that can be stopped, killed and started again. It ends when this process does. */
export class ServerProcess {
  private child?: ChildProcess;
  private exited = Promise.resolve();
  private outputStart = 0;

  constructor(private readonly server: ServerCommand) {}

  get pid(): number | undefined {
    return this.child?.pid;
  }

  get isRunning(): boolean {
    return running.has(this);
  }

  /** What the latest run has printed. */
  output(): string {
    return readFileSync(this.server.log).toString('utf8', this.outputStart);
  }

  /** Resolves when the server is ready. */
  async start(): Promise<void> {
    if (this.isRunning) return;
    const { command, args, options, log } = this.server;
    const file = openSync(log, 'a');
    this.outputStart = statSync(log).size;
    const child = spawn(command, args, { ...options, stdio: ['ignore', file, file] });
    closeSync(file);
    let failure = '';
    child.on('error', (error) => {
      failure = error.message;
    });
    this.child = child;
    running.add(this);
    this.exited = new Promise((resolve) => child.on('close', resolve)).then(() => void running.delete(this));

    const deadline = Date.now() + START_TIMEOUT;
    while (!(await this.isReady())) {
      if (!this.isRunning || Date.now() > deadline) {
        await this.kill();
        throw new Error(`${command} did not start. ${failure}\n${this.output().slice(-4000)}`);
      }
      await sleep(20);
    }
  }

  /** Shuts it down in good order. */
  stop(): Promise<void> {
    return this.end(this.server.stopSignal ?? 'SIGTERM');
  }

  /** Ends it as a crash would. */
  kill(): Promise<void> {
    return this.end(this.server.killSignal ?? 'SIGKILL');
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  /** Freezes it with its connections open, until `resume`. Processes that it has forked go on. */
  pause(): void {
    this.child?.kill('SIGSTOP');
  }

  resume(): void {
    this.child?.kill('SIGCONT');
  }

  private async isReady(): Promise<boolean> {
    try {
      return await this.server.isReady(this.output());
    } catch {
      return false;
    }
  }

  private end(signal: NodeJS.Signals): Promise<void> {
    this.child?.kill(signal);
    this.resume();
    return this.exited;
  }
}
