import { EventEmitter } from 'node:events';

/** Hints that there is something new to read. One may be lost on its way to another node, so listeners also poll. */
export class Signals {
  private readonly emitter = new EventEmitter().setMaxListeners(0);

  /** `relay` carries a signal to the other nodes, where it is given to `receive`. */
  constructor(private readonly relay?: (topic: string) => void) {}

  send(topic: string): void {
    this.receive(topic);
    this.relay?.(topic);
  }

  /** Tells this node alone. */
  receive(topic: string): void {
    this.emitter.emit(topic);
  }

  /** Listens until `until` aborts. */
  on(topic: string, listener: () => void, until: AbortSignal): void {
    if (until.aborted) return;
    this.emitter.on(topic, listener);
    until.addEventListener('abort', () => this.emitter.off(topic, listener), { once: true });
  }
}
