import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

/** A loopback TCP proxy that fails as a network does. */
export class Line {
  /** Where it leads. */
  target = 0;
  /** It goes silent once it has passed on this many more bytes from its clients. */
  silentAfter = Number.POSITIVE_INFINITY;
  private isSilent = false;
  private readonly live = new Set<Socket>();
  private readonly halfOpen = new Set<Socket>();
  private readonly server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => this.join(near));

  static async to(target: number): Promise<Line> {
    const line = Object.assign(new Line(), { target });
    await once(line.server.listen(0, '127.0.0.1'), 'listening');
    return line;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  /** Ends every connection, so that both sides know. */
  cut(): void {
    for (const socket of [...this.live, ...this.halfOpen]) socket.destroy();
  }

  /** Drops all that is sent, and tells neither side, not even when the other hangs up. */
  silence(): void {
    this.isSilent = true;
    for (const socket of this.live) this.halfOpen.add(socket);
    this.live.clear();
  }

  /** New connections work again. Those that were silenced stay so. */
  mend(): void {
    this.isSilent = false;
    this.silentAfter = Number.POSITIVE_INFINITY;
  }

  close(): void {
    this.server.close();
    this.cut();
  }

  private join(near: Socket): void {
    const far = connect({ port: this.target, host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      (this.isSilent ? this.halfOpen : this.live).add(from);
      from.on('data', (chunk) => {
        if (!this.live.has(from)) return;
        if (from === far) return void to.write(chunk);
        to.write(chunk.subarray(0, this.silentAfter));
        this.silentAfter -= chunk.length;
        if (this.silentAfter <= 0) this.silence();
      });
      from.on('end', () => this.live.has(from) && to.end()).on('error', () => {});
      from.on('close', () => {
        if (this.live.delete(from)) to.destroy();
        this.halfOpen.delete(from);
      });
    }
  }
}

/** A line to the server of a database URL, and the URL that goes through it. */
export async function lineToDatabase(database: string): Promise<{ line: Line; url: string }> {
  const url = new URL(database);
  const line = await Line.to(Number(url.port));
  url.host = `127.0.0.1:${line.port}`;
  return { line, url: url.href };
}
