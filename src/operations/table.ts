import type { z } from 'zod';
import { listAdminActions } from './admin-actions.ts';
import { CONSOLE_OPERATIONS } from './console.ts';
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
import { ORG_OPERATIONS } from './org-loads.ts';
import { reloadConfig } from './reload.ts';
import { SEND_OPERATIONS } from './send.ts';
import { applySetAsideEvents, discardSetAsideEvents, listSetAsideEvents } from './set-aside.ts';
import { SOURCE_OPERATIONS } from './sources.ts';
import { status } from './status.ts';
import { DESTINATION_TEST_OPERATIONS } from './test-destination.ts';
import { traceRecord } from './trace.ts';
import { WAREHOUSE_OPERATIONS } from './warehouse.ts';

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
  listAdminActions,
  reloadConfig,
  ...CONSOLE_OPERATIONS,
  ...DESTINATION_TEST_OPERATIONS,
  ...SEND_OPERATIONS,
  ...SOURCE_OPERATIONS,
  ...ORG_OPERATIONS,
  ...WAREHOUSE_OPERATIONS,
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = z.input<(typeof OPERATIONS)[Name]['input']>;
export type OutputOf<Name extends OperationName> = z.output<(typeof OPERATIONS)[Name]['output']>;
