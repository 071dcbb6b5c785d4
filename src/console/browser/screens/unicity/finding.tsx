import type { VNode } from 'preact';
import type { OutputOf } from '../../api.ts';
import { Card } from '../../components/page.tsx';
import { Empty, Loaded } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { RecordLink, Value } from '../../components/values.tsx';
import { ONCE, useOperation } from '../../hooks/use-load.ts';
import { useParams } from '../../hooks/use-params.ts';

type Shown = OutputOf<'showFinding'>;

const KINDS = { record: 'Record', 'set-aside': 'Set-aside event', row: 'Row' };

/** A column for each of those that clash, with the values in which they differ marked. */
function SideBySide({ shown: { columns, rows } }: { shown: Shown }): VNode {
  if (rows.length === 0) return <Empty title="Nothing has this value now" />;
  const differs = (field: string): boolean => rows.some(({ values }) => values[field] !== rows[0]?.values[field]);
  const sides = rows.map(({ kind, values }, index): Column<string> => {
    const cell = (field: string): VNode => {
      if (field === 'Id' && kind !== 'row' && values.Id) return <RecordLink id={values.Id} />;
      return differs(field) ? (
        <mark>
          <Value value={values[field]} />
        </mark>
      ) : (
        <Value value={values[field]} />
      );
    };
    return { title: `${KINDS[kind]} ${index + 1}`, cell };
  });
  return (
    <Table
      label="What clashes"
      rows={columns}
      columns={[{ title: 'Field', kind: 'tight', cell: (field) => field }, ...sides]}
    />
  );
}

export function Finding({ id }: { id: string }): VNode {
  // A finding of the audit asks the warehouse, where each query costs money.
  const load = useOperation('showFinding', { id, limit: 6 }, ONCE);
  const { params, linkWith } = useParams();
  const { finding } = load.data ?? {};
  const close = (
    <a class="button" href={linkWith({ finding: undefined, after: params.after })}>
      Close
    </a>
  );
  return (
    <Card
      title={finding ? `${finding.object} with the ${finding.key} ${finding.value}` : 'Finding'}
      note="Values that differ are marked"
      tools={close}
    >
      <Loaded load={load}>{(shown) => <SideBySide shown={shown} />}</Loaded>
    </Card>
  );
}
