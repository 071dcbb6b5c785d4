import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { counted } from '../../../../model/counts.ts';
import type { OutputOf } from '../../api.ts';
import { Dialog } from '../../components/dialog.tsx';
import { Badge, Callout } from '../../components/states.tsx';
import { type Column, Table } from '../../components/table.tsx';
import { Value, Verbatim } from '../../components/values.tsx';
import { useHub } from '../../hooks/hub.ts';

type Preview = OutputOf<'previewRepair'>;
type Row = Preview['rows'][number];

function Outcome({ preview: { surplusRows, ownRows, order, columns, rows, sql } }: { preview: Preview }): VNode {
  const values = columns.map(
    (title): Column<Row> => ({ title, kind: 'tight', cell: (row) => <Value value={row.values[title]} /> }),
  );
  return (
    <>
      <Callout alert tone="quiet" title={`A repair would remove ${counted(surplusRows, 'row')}`}>
        It keeps: {order}.{' '}
        {ownRows > 0 &&
          `Of the hub's own records, ${counted(ownRows, 'duplicate')} would stay, to be corrected upstream.`}
      </Callout>
      {rows.length > 0 && (
        <Table<Row>
          label="Rows"
          rows={rows}
          columns={[
            { title: 'A repair would', kind: 'tight', cell: ({ action }) => <Badge state={action} /> },
            ...values,
          ]}
        />
      )}
      <details>
        <summary>The SQL</summary>
        <Verbatim text={sql.join(';\n\n')} />
      </details>
    </>
  );
}

export function RepairDialog({ object, keyName }: { object: string; keyName: string }): VNode {
  const { api } = useHub();
  const [preview, setPreview] = useState<Preview>();
  const submit = async (form: FormData): Promise<undefined> => {
    const orderBy = String(form.get('order'))
      .split(',')
      .map((term) => term.trim())
      .filter(Boolean);
    setPreview(await api.call('previewRepair', { object, key: keyName, orderBy, limit: 50 }));
  };
  return (
    <Dialog wide title={`Preview a repair of ${keyName} in ${object}`} verb="Preview" submit={submit}>
      <p>
        A repair keeps one row for each value, and moves the others to a backup table. This preview removes nothing. To
        carry it out, use <code>postrider unicity repair</code>.
      </p>
      <label class="field">
        Keep the first row in this order
        <input name="order" placeholder="Optional, such as UPDATED_AT desc" autocomplete="off" />
      </label>
      {preview && <Outcome preview={preview} />}
    </Dialog>
  );
}
