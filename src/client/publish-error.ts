/** Why an event was not published. */
export class PublishError extends Error {
  override readonly name = 'PublishError';

  constructor(
    /** The hub's own code, such as `invalid-events` or `forbidden`, or `unreachable` when retries ran out. */
    readonly code: string,
    message: string,
    /** After `unreachable` the hub may have the event all the same. Publishing it again under this ID is safe. */
    readonly eventId: string,
    /** The field at fault, if one is. */
    readonly field?: string,
  ) {
    super(message);
  }
}
