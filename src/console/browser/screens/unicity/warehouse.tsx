import type { VNode } from 'preact';
import { counted } from '../../../../model/counts.ts';
import type { Status } from '../../api.ts';
import { ActionButton, DialogButton } from '../../components/buttons.tsx';
import { Card } from '../../components/page.tsx';
import { Callout, Empty } from '../../components/states.tsx';
import { Table } from '../../components/table.tsx';
import { Count, Time } from '../../components/values.tsx';
import { link } from '../../format.ts';
import { useHub } from '../../hooks/hub.ts';
import { RepairDialog } from './repair-dialog.tsx';

type View = NonNullable<Status['warehouse']>;

function Mirror({ mirror }: Pick<View, 'mirror'>): VNode {
  return (
    <>
      <h3>Mirror</h3>
      <Table
        label="Mirror"
        rows={mirror}
        columns={[
          { title: 'Object', cell: ({ object, loading }) => (loading ? `${object} (loading)` : object) },
          { title: 'Events to merge', kind: 'number', cell: ({ lag }) => <Count value={lag} /> },
          { title: 'Merged', kind: 'number', cell: ({ mergedAt }) => <Time at={mergedAt} /> },
        ]}
      />
    </>
  );
}

export function Warehouse({ warehouse: { audits, mirror, problems, nextAuditAt } }: { warehouse: View }): VNode {
  const { api } = useHub();
  const audit = async (): Promise<string> => {
    const result = await api.call('audit', {});
    const found = `The audit found ${counted(result.duplicatedValues, 'duplicated value')} in ${counted(result.keys.length, 'key')}.`;
    if (result.problems.length > 0) throw new Error([found, ...result.problems].join(' '));
    return found;
  };
  return (
    <Card
      title="Warehouse audit"
      note={
        nextAuditAt && (
          <>
            Next <Time at={nextAuditAt} />
          </>
        )
      }
      tools={
        <ActionButton primary run={audit}>
          Run the audit
        </ActionButton>
      }
    >
      {problems.map((problem) => (
        <Callout key={problem} tone="bad">
          {problem}
        </Callout>
      ))}
      <Table
        label="Audited keys"
        rows={audits.flatMap(({ keys, auditedAt }) => keys.map((counts) => ({ ...counts, auditedAt })))}
        empty={
          <Empty icon="clock" title="Not audited yet">
            The audit counts duplicated and null keys in the warehouse's tables.
          </Empty>
        }
        columns={[
          { title: 'Table', cell: ({ object }) => object },
          { title: 'Key', cell: ({ key }) => key },
          {
            title: 'Duplicated values',
            kind: 'number',
            cell: ({ object, key, duplicatedValues }) => (
              <Count value={duplicatedValues} tone="bad" href={link('/unicity', { object, key })} />
            ),
          },
          { title: 'Their rows', kind: 'number', cell: ({ rowsInvolved }) => <Count value={rowsInvolved} /> },
          { title: 'Null keys', kind: 'number', cell: ({ nullKeyRows }) => <Count value={nullKeyRows} /> },
          { title: 'Audited', kind: 'number', cell: ({ auditedAt }) => <Time at={auditedAt} /> },
          {
            title: 'Action',
            kind: 'buttons',
            cell: ({ object, key, duplicatedValues }) =>
              duplicatedValues > 0 && (
                <DialogButton dialog={<RepairDialog object={object} keyName={key} />}>Preview a repair</DialogButton>
              ),
          },
        ]}
      />
      {mirror.length > 0 && <Mirror mirror={mirror} />}
    </Card>
  );
}
