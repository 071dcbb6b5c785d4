import type { Message } from '../../api.ts';
import { Badge } from '../../components/states.tsx';
import type { Column } from '../../components/table.tsx';
import { MessageLink, RecordLink, Time } from '../../components/values.tsx';

export const MESSAGE_COLUMNS = {
  id: { title: 'Message', kind: 'tight', cell: ({ id }) => <MessageLink id={id} /> },
  destination: { title: 'Destination', kind: 'tight', cell: ({ destination }) => destination },
  record: { title: 'Record', kind: 'tight', cell: ({ record }) => <RecordLink id={record} /> },
  state: { title: 'State', kind: 'tight', cell: ({ state }) => <Badge state={state} /> },
  reason: {
    title: 'Reason',
    kind: 'text',
    cell: ({ reason }) =>
      reason && (
        <span class="clamped" title={reason}>
          {reason}
        </span>
      ),
  },
  attempts: { title: 'Tries', kind: 'number', cell: ({ attempts }) => attempts },
  next: { title: 'Next try', kind: 'number', cell: ({ nextAttemptAt }) => <Time at={nextAttemptAt} /> },
  published: { title: 'Published', kind: 'number', cell: ({ createdAt }) => <Time at={createdAt} /> },
} satisfies Record<string, Column<Message>>;
