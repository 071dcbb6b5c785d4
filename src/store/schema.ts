import type { Migrations } from '../sql/migrate.ts';
import { CLUSTERED, NAME, sql } from '../sql/sql.ts';
import { ADMIN_ACTION_TABLES } from './admin-actions.ts';
import { ALERT_TABLES } from './alerts.ts';
import { DEFERRED_ROW_TABLES } from './deferred-rows.ts';
import { QUERY_RESULT_TABLES } from './query-results.ts';
import { SEND_TABLES } from './sends.ts';
import { SESSION_TABLES } from './sessions.ts';
import { SHARED_CHANNEL_TABLES } from './shared-channel.ts';
import { SOURCE_TABLES } from './sources.ts';
import { WAREHOUSE_TABLES } from './warehouse.ts';

// Times are epoch milliseconds, flags are 0 or 1, and a `body` is JSON.

const OWNERSHIP = [
  sql`CREATE TABLE nodes (id ${NAME} PRIMARY KEY, seen_at BIGINT NOT NULL, config TEXT NOT NULL)`,
  sql`CREATE TABLE configs (digest ${NAME} PRIMARY KEY, generation BIGINT NOT NULL)`,
  sql`CREATE TABLE owners (resource ${NAME} PRIMARY KEY, node ${NAME} NOT NULL, epoch BIGINT NOT NULL)`,
];

const EVENTS = [
  sql`CREATE TABLE channels (
    id BIGINT PRIMARY KEY, name ${NAME} NOT NULL UNIQUE,
    base BIGINT NOT NULL DEFAULT 0, cursor BIGINT NOT NULL DEFAULT 0, cursor_event TEXT,
    eras TEXT NOT NULL DEFAULT '[]', floor BIGINT NOT NULL DEFAULT 0,
    foreign_log BIGINT NOT NULL, trimmed_to BIGINT NOT NULL DEFAULT 0,
    applied BIGINT NOT NULL DEFAULT 0, repeats BIGINT NOT NULL DEFAULT 0, stale BIGINT NOT NULL DEFAULT 0)`,
  // Not clustered: SQLite would read a long record whole each time that it compared its key.
  sql`CREATE TABLE records (
    channel BIGINT NOT NULL, id ${NAME} NOT NULL, body TEXT NOT NULL, PRIMARY KEY (channel, id))`,
  sql`CREATE TABLE seen_events (
    channel BIGINT NOT NULL, hash BIGINT NOT NULL, content BIGINT NOT NULL, proof BIGINT NOT NULL,
    replay_id BIGINT NOT NULL, PRIMARY KEY (channel, hash, content)) ${CLUSTERED}`,
  sql`CREATE TABLE event_notes (
    channel BIGINT NOT NULL, last_id BIGINT NOT NULL, first_id BIGINT NOT NULL, body TEXT NOT NULL,
    PRIMARY KEY (channel, last_id))`,
  sql`CREATE TABLE set_aside (
    channel BIGINT NOT NULL, replay_id BIGINT NOT NULL, record ${NAME} NOT NULL, finding ${NAME},
    code TEXT NOT NULL, reason TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (channel, replay_id))`,
  sql`CREATE INDEX set_aside_by_record ON set_aside (channel, record)`,
  sql`CREATE INDEX set_aside_by_finding ON set_aside (finding)`,
];

const UNICITY = [
  sql`CREATE TABLE unique_keys (
    id BIGINT PRIMARY KEY, channel BIGINT NOT NULL, name TEXT NOT NULL, definition TEXT NOT NULL, built_to TEXT)`,
  sql`CREATE TABLE key_owners (
    key_id BIGINT NOT NULL, hash BIGINT NOT NULL, record ${NAME} NOT NULL, waiting BIGINT NOT NULL,
    PRIMARY KEY (key_id, hash, record)) ${CLUSTERED}`,
  sql`CREATE TABLE key_waiters (
    key_id BIGINT NOT NULL, record ${NAME} NOT NULL, finding ${NAME} NOT NULL, since BIGINT NOT NULL,
    PRIMARY KEY (key_id, record)) ${CLUSTERED}`,
  sql`CREATE INDEX key_waiters_in_line ON key_waiters (finding, since, record)`,
  // `open_as` identifies what is duplicated, for as long as it is. `sighting` is the last audit that saw a finding, and
  // `copied` is the `revision` of it that the warehouse has.
  sql`CREATE TABLE findings (
    id ${NAME} PRIMARY KEY, open_as ${NAME} UNIQUE, source TEXT NOT NULL, object TEXT NOT NULL, key_name TEXT NOT NULL,
    key_type TEXT NOT NULL, value TEXT NOT NULL, row_count BIGINT NOT NULL, found_at BIGINT NOT NULL, resolved_at BIGINT,
    sighting BIGINT NOT NULL DEFAULT 0, revision BIGINT NOT NULL DEFAULT 1, copied BIGINT NOT NULL DEFAULT 0,
    alerted BIGINT NOT NULL DEFAULT 0)`,
  sql`CREATE INDEX findings_uncopied ON findings (id) WHERE copied < revision`,
  sql`CREATE INDEX findings_open ON findings (object, id) WHERE resolved_at IS NULL`,
  sql`CREATE INDEX findings_open_by_age ON findings (id) WHERE resolved_at IS NULL`,
  sql`CREATE INDEX findings_resolved ON findings (resolved_at) WHERE resolved_at IS NOT NULL`,
];

const DELIVERY = [
  sql`CREATE TABLE outboxes (
    id BIGINT PRIMARY KEY, name ${NAME} NOT NULL UNIQUE, tag ${NAME} NOT NULL UNIQUE, channel TEXT NOT NULL,
    first_seq BIGINT NOT NULL DEFAULT 1, last_seq BIGINT NOT NULL DEFAULT 0,
    next BIGINT NOT NULL DEFAULT 1, open TEXT NOT NULL DEFAULT '[]',
    revision BIGINT NOT NULL DEFAULT 0, probe_requests BIGINT NOT NULL DEFAULT 0,
    paused_at BIGINT, paused_for BIGINT NOT NULL DEFAULT 0, down_since BIGINT, deaths BIGINT NOT NULL DEFAULT 0,
    error_at BIGINT, error_code TEXT, error_reason TEXT)`,
  sql`CREATE TABLE message_pages (
    outbox BIGINT NOT NULL, last_seq BIGINT NOT NULL, first_seq BIGINT NOT NULL, bytes BIGINT NOT NULL,
    created_at BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (outbox, last_seq))`,
  sql`CREATE TABLE parked (
    outbox BIGINT NOT NULL, seq BIGINT NOT NULL, record ${NAME} NOT NULL, state ${NAME} NOT NULL,
    due BIGINT, attempts BIGINT NOT NULL, failures BIGINT NOT NULL, first_failed BIGINT, refused BIGINT NOT NULL,
    code TEXT, reason TEXT, ended_at BIGINT, bytes BIGINT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (outbox, seq))`,
  sql`CREATE INDEX parked_by_state ON parked (outbox, state, seq)`,
  sql`CREATE INDEX parked_causes ON parked (outbox, state, code, seq) WHERE code IS NOT NULL`,
  sql`CREATE INDEX parked_lanes ON parked (outbox, record, seq) WHERE ended_at IS NULL`,
  sql`CREATE INDEX parked_blockers ON parked (outbox, record, seq) WHERE state IN ('dead', 'held')`,
  sql`CREATE INDEX parked_due ON parked (outbox, due, seq) WHERE due IS NOT NULL`,
  sql`CREATE INDEX parked_failing ON parked (outbox, first_failed) WHERE due IS NOT NULL`,
  sql`CREATE INDEX parked_ended ON parked (outbox, ended_at) WHERE ended_at IS NOT NULL`,
  sql`CREATE TABLE attempts (
    outbox BIGINT NOT NULL, last_seq BIGINT NOT NULL, first_seq BIGINT NOT NULL, seqs TEXT NOT NULL,
    parked BIGINT NOT NULL, at BIGINT NOT NULL, duration BIGINT NOT NULL,
    status BIGINT, code TEXT, reason TEXT, reply TEXT)`,
  sql`CREATE INDEX attempts_by_seq ON attempts (outbox, last_seq, first_seq)`,
  sql`CREATE INDEX attempts_spread ON attempts (outbox, last_seq, first_seq) WHERE last_seq - first_seq > 1000`,
  sql`CREATE TABLE outage_marks (
    outbox BIGINT NOT NULL, last_seq BIGINT NOT NULL, at BIGINT NOT NULL, PRIMARY KEY (outbox, last_seq)) ${CLUSTERED}`,
];

export const STORE_MIGRATIONS: Migrations = [
  [
    ...OWNERSHIP,
    ...EVENTS,
    ...UNICITY,
    ...DELIVERY,
    ...DEFERRED_ROW_TABLES,
    ...ALERT_TABLES,
    ...ADMIN_ACTION_TABLES,
    ...QUERY_RESULT_TABLES,
    ...SEND_TABLES,
    ...SESSION_TABLES,
    ...SHARED_CHANNEL_TABLES,
    ...SOURCE_TABLES,
    ...WAREHOUSE_TABLES,
  ],
];
