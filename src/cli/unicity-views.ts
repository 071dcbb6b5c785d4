import { counted, number } from '../model/counts.ts';
import type { OutputOf } from '../operations/table.ts';
import { brief, details, flagged, more, part, relative, table } from './output.ts';

export function auditView({ keys, openFindings, problems }: OutputOf<'audit'>): string[] {
  const counts = table(keys, {
    object: (key) => key.object,
    key: (key) => key.key,
    type: (key) => key.keyType,
    'duplicated values': (key) => key.duplicatedValues,
    'rows involved': (key) => key.rowsInvolved,
    'null keys': (key) => key.nullKeyRows,
  });
  const nothing = problems.length > 0 ? [] : ["No table is mirrored or audited, so only the stream's findings count."];
  return [
    ...(keys.length > 0 ? [...counts, ''] : nothing),
    ...flagged(problems),
    openFindings > 0
      ? `${counted(openFindings, 'open finding')}. See: postrider unicity findings`
      : 'No finding is open.',
  ];
}

export function findingsView({ findings, total, next }: OutputOf<'listFindings'>): string[] {
  if (findings.length === 0) return ['No findings.'];
  const list = table(findings, {
    id: (finding) => finding.id,
    source: (finding) => finding.source,
    object: (finding) => finding.object,
    key: (finding) => finding.key,
    type: (finding) => finding.keyType,
    rows: (finding) => finding.rows,
    found: (finding) => relative(finding.foundAt),
    ...(findings.some(({ resolvedAt }) => resolvedAt) && { resolved: (finding) => relative(finding.resolvedAt) }),
    value: (finding) => finding.value,
  });
  return [...list, ...more(findings.length, total, next)];
}

export function clashView({ finding, columns, rows }: OutputOf<'showFinding'>): string[] {
  const { id: _id, ...about } = finding;
  const differs = (column: string): boolean => new Set(rows.map(({ values }) => values[column] ?? null)).size > 1;
  const sides = rows.map(({ kind, values }, index) => [
    `${kind} ${index + 1}`,
    (column: string) => brief(values[column]),
  ]);
  const comparison = table(columns, {
    field: (column) => (differs(column) ? `${column} *` : column),
    ...Object.fromEntries(sides),
  });
  return [...details(about), ...part('What has the value now (* differs)', rows.length, comparison)];
}

export function repairView(repair: OutputOf<'previewRepair'>): string[] {
  const { object, key, order, duplicatedValues, surplusRows, ownRows, columns, rows, sql, backup } = repair;
  if (duplicatedValues === 0) return [`${object} has no duplicates on the key ${key}.`, ...flagged(repair.problems)];
  type Row = (typeof rows)[number];
  const cells = columns.map((column) => [`${column} `, ({ values }: Row) => brief(values[column])]);
  const total = duplicatedValues + surplusRows + ownRows;
  const title = rows.length < total ? `Rows (${number(rows.length)} of ${number(total)}; --limit shows more)` : 'Rows';
  const surplus = counted(surplusRows, 'row');
  return [
    `${object} has ${counted(duplicatedValues, 'duplicated value')} on the key ${key}.`,
    `The row to keep: ${order}.`,
    ...part(title, rows.length, table(rows, { action: (row) => row.action, ...Object.fromEntries(cells) })),
    ...part(
      'SQL',
      backup ? 0 : sql.length,
      sql.flatMap((statement) => `${statement};`.split('\n')),
    ),
    '',
    ...(ownRows > 0
      ? [`Left in place as the hub's own records: ${counted(ownRows, 'row')}. Correct them upstream.`]
      : []),
    ...(backup ? [`Moved ${surplus} to the table ${backup}.`] : []),
    ...(!backup && surplusRows > 0
      ? [`Nothing was changed. With --apply, ${surplus} would move to a backup table.`]
      : []),
    ...flagged(repair.problems),
  ];
}

export function mirrorView({ mirror, problem }: OutputOf<'mirrorNow'>): string[] {
  const list = table(mirror, {
    object: (row) => row.object,
    state: (row) => (row.error ? 'failing' : row.loading ? 'loading' : 'loaded'),
    lag: (row) => row.lag,
    merged: (row) => relative(row.mergedAt),
  });
  return [...(mirror.length > 0 ? list : ['No object is mirrored.']), ...flagged(problem ? [problem] : [])];
}
