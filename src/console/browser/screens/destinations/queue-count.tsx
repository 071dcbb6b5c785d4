import type { VNode } from 'preact';
import type { Destination } from '../../api.ts';
import { Count } from '../../components/values.tsx';
import { link } from '../../format.ts';

const TONES = { pending: undefined, held: 'warn', dead: 'bad', delivered: undefined } as const;

export function QueueCount({ of, state }: { of: Destination; state: keyof typeof TONES }): VNode {
  return <Count value={of[state]} tone={TONES[state]} href={link('/messages', { state, destination: of.name })} />;
}
