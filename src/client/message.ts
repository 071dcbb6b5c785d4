/** A number that a JavaScript number would round is text with every digit. */
export type FieldValue = string | number | boolean | null;

/** What an outbound message says about where it came from and where to call back. */
export interface Sender {
  readonly organizationId: string;
  readonly actionId: string;
  readonly sessionId?: string;
  readonly enterpriseUrl: string;
  readonly partnerUrl: string;
}

/** What the application is handed, however it arrived. */
export interface Message {
  /** The same each time this message is sent. */
  readonly id: string;
  /** Names what sent it. IDs and replay IDs compare only within one source. */
  readonly source: string;
  /** The object or platform event, such as `Opportunity`. */
  readonly object: string;
  readonly recordId?: string;
  readonly replayId?: number;
  /** `CREATE`, `UPDATE`, `DELETE` or `UNDELETE`, if the message says. */
  readonly change?: string;
  /** An outbound message leaves out the fields that are null. */
  readonly fields: Readonly<Record<string, FieldValue>>;
  readonly sender?: Sender;
  /** A change event's `ChangeEventHeader`. */
  readonly header?: Readonly<Record<string, unknown>>;
}

/** How far a subscriber has read. */
export interface Position {
  readonly source: string;
  readonly replayId: number;
}
