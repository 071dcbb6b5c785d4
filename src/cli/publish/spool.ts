import { randomUUID } from 'node:crypto';
import { type FileHandle, open, unlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Lines kept on disk, so that exactly what was checked is sent, even from a pipe or a file that is being edited. */
export class Spool {
  private constructor(private readonly file: FileHandle) {}

  static async open(): Promise<Spool> {
    const path = join(tmpdir(), `postrider-${randomUUID()}`);
    const file = await open(path, 'wx+', 0o600);
    // With no name, it vanishes however the process ends.
    await unlink(path);
    return new Spool(file);
  }

  async append(lines: readonly string[]): Promise<void> {
    if (lines.length > 0) await this.file.appendFile(`${lines.join('\n')}\n`);
  }

  /** All that was appended, in runs. */
  async *read(): AsyncGenerator<string[]> {
    let rest = '';
    for await (const chunk of this.file.createReadStream({ start: 0, encoding: 'utf8', autoClose: false })) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop() as string;
      yield lines;
    }
  }

  close(): Promise<void> {
    return this.file.close();
  }
}
