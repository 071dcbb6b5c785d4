export const EXIT = {
  /** The command ran, and failed or found something wrong. */
  failed: 1,
  /** A mistake in the command line or the config. */
  usage: 2,
  /** The hub could not be reached, or cannot serve at the moment. */
  unreachable: 3,
} as const;

/** Ends the command with a message and no stack trace. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.failed,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}
