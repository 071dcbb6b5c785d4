import type { Case, Figures } from './cases.ts';
import type { Contender } from './contenders.ts';
import { median } from './statistics.ts';

export interface Result {
  readonly benchCase: Case;
  readonly contender: Contender;
  readonly trials: Figures[];
}

export function formatFigure(value: number): string {
  return Number.isFinite(value) ? value.toLocaleString('en-US', { maximumSignificantDigits: 3 }) : '';
}

const valuesOf = ({ trials }: Result, heading: string): number[] => trials.map((trial) => trial[heading] ?? Number.NaN);

function markdownTable(rows: readonly (readonly string[])[]): string {
  const [headings = []] = rows;
  const widths = headings.map((_, column) => Math.max(3, ...rows.map((row) => row[column]?.length ?? 0)));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widths[0] ?? 0) : cell.padStart(widths[column] ?? 0);
  const rule = widths.map((width, column) => (column === 0 ? '' : ':').padStart(width, '-'));
  return [headings, rule, ...rows.slice(1)].map((row) => `| ${row.map(pad).join(' | ')} |`).join('\n');
}

/** A case's medians as Markdown, with the range of its first figure and that figure's ratios. */
export function report(benchCase: Case, all: readonly Result[]): string {
  const results = all.filter((result) => result.benchCase === benchCase);
  const [main = '', ...others] = Object.keys(results[0]?.trials[0] ?? {});
  const baselines = all.filter((result) => result.benchCase.name === benchCase.baseline);
  const peers = results.filter((result) => !result.contender.isHub);
  const ratio = (result: Result, other?: Result): string =>
    other && result.contender.isHub ? (median(valuesOf(result, main)) / median(valuesOf(other, main))).toFixed(2) : '';

  const column = (heading: string, cell: (result: Result) => string) => ({ heading, cell });
  const medians = (heading: string) => column(heading, (result) => formatFigure(median(valuesOf(result, heading))));
  const columns = [
    column('', (result) => result.contender.name),
    medians(main),
    column('range', (result) =>
      [Math.min, Math.max].map((end) => formatFigure(end(...valuesOf(result, main)))).join(' to '),
    ),
    ...peers.map((peer) => column(`x ${peer.contender.name}`, (result) => ratio(result, peer))),
    column(`x ${benchCase.baseline}`, (result) =>
      ratio(
        result,
        baselines.find((other) => other.contender === result.contender),
      ),
    ),
    ...others.map(medians),
  ].filter(({ cell }) => results.some(cell));

  const rows = [
    columns.map(({ heading }) => heading),
    ...results.map((result) => columns.map(({ cell }) => cell(result))),
  ];
  return `### ${benchCase.name}: ${benchCase.title}\n\nTarget: ${benchCase.target}.\n\n${markdownTable(rows)}\n`;
}
