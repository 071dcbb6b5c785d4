import type { OutputOf } from '../../api.ts';
import type { Column } from '../../components/table.tsx';
import { FieldLine, RecordLink, Time } from '../../components/values.tsx';

type HubEvent = OutputOf<'listEvents'>['events'][number];

export const EVENT_COLUMNS = {
  replayId: {
    title: 'Replay ID',
    kind: 'tight',
    cell: ({ replayId, eventId }) => <span title={`Event ID ${eventId}`}>{replayId}</span>,
  },
  change: { title: 'Change', kind: 'tight', cell: ({ change }) => change },
  record: { title: 'Record', kind: 'tight', cell: ({ id }) => <RecordLink id={id} /> },
  fields: { title: 'Fields', kind: 'text', cell: ({ fields }) => <FieldLine fields={fields} /> },
  by: { title: 'By', kind: 'tight', cell: ({ publishedBy }) => publishedBy },
  published: { title: 'Published', kind: 'number', cell: ({ publishedAt }) => <Time at={publishedAt} /> },
} satisfies Record<string, Column<HubEvent>>;
