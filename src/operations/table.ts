import type { z } from 'zod';
import { listAdminActions } from './admin-actions.ts';
import { destinationWsdl, listDestinations, pauseDestination, resumeDestination } from './destinations.ts';
import { describeChannel, listEvents, rebaseEvents } from './events.ts';
import { listFindings, showFinding } from './findings.ts';
import { lookUpRecords } from './look-up.ts';
import { exportMessages } from './message-export.ts';
import { groupMessages } from './message-groups.ts';
import {
  discardMessages,
  listMessages,
  releaseMessages,
  requeueMessages,
  retryMessages,
  showMessage,
} from './messages.ts';
import { showSourceLoad, startSourceLoad } from './org-loads.ts';
import { reloadConfig } from './reload.ts';
import { cancelSend, listSends, showSend, startSend } from './send.ts';
import { sendRecord } from './send-record.ts';
import { applySetAsideEvents, discardSetAsideEvents, listSetAsideEvents } from './set-aside.ts';
import { discardUnreadEvents, listSources, listUnreadEvents, retryUnreadEvents } from './sources.ts';
import { status } from './status.ts';
import { testDestination } from './test-destination.ts';
import { traceRecord } from './trace.ts';
import { applyRepair, audit, previewRepair } from './unicity.ts';
import { mirrorNow } from './warehouse.ts';

export const OPERATIONS = {
  status,
  describeChannel,
  lookUpRecords,
  listEvents,
  rebaseEvents,
  listSetAsideEvents,
  applySetAsideEvents,
  discardSetAsideEvents,
  listMessages,
  groupMessages,
  exportMessages,
  showMessage,
  requeueMessages,
  retryMessages,
  releaseMessages,
  discardMessages,
  traceRecord,
  listDestinations,
  pauseDestination,
  resumeDestination,
  testDestination,
  destinationWsdl,
  sendRecord,
  startSend,
  showSend,
  listSends,
  cancelSend,
  listSources,
  listUnreadEvents,
  retryUnreadEvents,
  discardUnreadEvents,
  showSourceLoad,
  startSourceLoad,
  listFindings,
  showFinding,
  audit,
  previewRepair,
  applyRepair,
  mirrorNow,
  listAdminActions,
  reloadConfig,
};

export type OperationName = keyof typeof OPERATIONS;
export type InputOf<Name extends OperationName> = z.input<(typeof OPERATIONS)[Name]['input']>;
export type OutputOf<Name extends OperationName> = z.output<(typeof OPERATIONS)[Name]['output']>;
