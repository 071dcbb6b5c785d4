import type { z } from 'zod';
import { destinationWsdl, listDestinations, pauseDestination, resumeDestination } from './destinations.ts';
import { describeChannel, listEvents, rebaseEvents } from './events.ts';
import { listFindings } from './findings.ts';
import {
  discardMessages,
  listMessages,
  releaseMessages,
  requeueMessages,
  retryMessages,
  showMessage,
} from './messages.ts';
import { applySetAsideEvents, discardSetAsideEvents, listSetAsideEvents } from './set-aside.ts';
import { status } from './status.ts';
import { traceRecord } from './trace.ts';

export const OPERATIONS = {
  status,
  describeChannel,
  listEvents,
  rebaseEvents,
  listSetAsideEvents,
  applySetAsideEvents,
  discardSetAsideEvents,
  listMessages,
  showMessage,
  requeueMessages,
  retryMessages,
  releaseMessages,
  discardMessages,
  listDestinations,
  pauseDestination,
  resumeDestination,
  destinationWsdl,
  listFindings,
  traceRecord,
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = z.input<(typeof OPERATIONS)[Name]['input']>;
export type OutputOf<Name extends OperationName> = z.output<(typeof OPERATIONS)[Name]['output']>;
