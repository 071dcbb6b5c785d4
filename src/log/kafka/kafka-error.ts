import { messageOf } from '../../model/problem.ts';

const EXPLANATIONS: Readonly<Record<string, string>> = {
  UNKNOWN_TOPIC_OR_PARTITION: 'the topic does not exist',
  TOPIC_AUTHORIZATION_FAILED:
    'the Kafka user needs the rights Create, Describe, DescribeConfigs, Read, Write and Delete on the topic',
  INVALID_TOPIC_EXCEPTION: 'the name is not valid, or differs from that of another topic only in . and _',
  UNSUPPORTED_SASL_MECHANISM: 'the broker does not offer that kafka.sasl.mechanism',
  ILLEGAL_SASL_STATE: 'the broker expects no SASL at this address, so remove kafka.sasl or use its SASL port',
};

/** A failure with Kafka's name for it, if the broker gave one, and whether another try could succeed. */
export class KafkaError extends Error {
  readonly type?: string;
  readonly retriable: boolean;

  constructor(message: string, details: { type?: string; retriable?: boolean; cause?: unknown }) {
    super(message, details);
    this.type = details.type;
    this.retriable = details.retriable ?? false;
  }

  /** Puts `context` before the error's explanation. */
  static from(cause: unknown, context: string): KafkaError {
    const { type, retriable } = cause as Partial<KafkaError>;
    const explanation = (cause instanceof KafkaError ? undefined : EXPLANATIONS[type ?? '']) ?? messageOf(cause);
    return new KafkaError(`${context}: ${explanation}`, { type, retriable, cause });
  }
}

export function isKafkaError(error: unknown, ...types: readonly string[]): boolean {
  return types.includes((error as Partial<KafkaError>).type ?? '');
}
