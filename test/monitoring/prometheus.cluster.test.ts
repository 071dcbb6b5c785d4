import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startTroubledHub } from '../console/trouble.ts';

const RULES = 'examples/prometheus/alerts.yml';

function promtool(args: string[], input?: string) {
  const { status, stdout, stderr, error } = spawnSync('promtool', args, { input, encoding: 'utf8' });
  expect(status, String(error ?? stdout + stderr)).toBe(0);
}

test("Prometheus's own check passes the metrics and the examples, and the rules and the docs name real metrics", async () => {
  const { hub } = await startTroubledHub();
  const metrics: string = await hub.get('/metrics');
  promtool(['check', 'metrics'], metrics);
  promtool(['check', 'rules', RULES]);
  promtool(['check', 'config', '--syntax-only', 'examples/prometheus/prometheus.yml']);
  const named = (readFileSync(RULES, 'utf8') + readFileSync('docs/monitoring.md', 'utf8')).match(/postrider_\w+/g);
  // Only a Kafka source knows its lag.
  expect(named?.filter((name) => !metrics.includes(`\n${name}`))).toEqual(['postrider_source_lag_events']);
});
