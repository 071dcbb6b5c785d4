import type { ComponentChildren, VNode } from 'preact';
import { useParams } from '../hooks/use-params.ts';

export interface Column<Row> {
  readonly title: string;
  /** Stands in the place of the title. */
  readonly head?: ComponentChildren;
  readonly kind?: 'number' | 'text' | 'tight' | 'buttons';
  cell(row: Row): ComponentChildren;
}

interface TableProps<Row> {
  readonly label: string;
  readonly rows: readonly Row[];
  readonly columns: readonly (Column<Row> | false)[];
  /** Needed where rows come and go, so that a click never lands on a button that has just changed its row. */
  readonly keyOf?: (row: Row) => string | number;
  readonly empty?: VNode;
}

export function Table<Row>({ label, rows, columns, keyOf, empty }: TableProps<Row>): VNode {
  if (rows.length === 0 && empty) return empty;
  const shown = columns.filter((column) => column !== false);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it
    <div class="scroller" tabIndex={0}>
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ title, head, kind }) => (
              <th key={title} scope="col" class={kind}>
                {head ?? <span class={kind === 'buttons' ? 'unseen' : undefined}>{title}</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={keyOf?.(row) ?? index}>
              {shown.map(({ title, kind, cell }) => (
                <td key={title} class={kind}>
                  {cell(row) ?? <span class="muted">–</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** `param` keeps the place in the URL. A screen with several lists has one for each. */
export function Pager({ next, param = 'after' }: { next: string | number | null; param?: string }): VNode | null {
  const { params, linkWith } = useParams();
  if (next === null && !params[param]) return null;
  const page = (start?: string | number): string => linkWith({ after: params.after, [param]: start });
  return (
    <div class="pager">
      {params[param] && (
        <a class="button" href={page()}>
          First page
        </a>
      )}
      {next !== null && (
        <a
          class="button"
          href={page(next)}
          onClick={({ currentTarget }) => currentTarget.closest('.card')?.scrollIntoView()}
        >
          Next page
        </a>
      )}
    </div>
  );
}
