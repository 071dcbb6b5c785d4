import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatDuration } from '../../../../model/duration.ts';
import type { OutputOf } from '../../api.ts';
import { causeOf } from '../../causes.ts';
import { Dialog } from '../../components/dialog.tsx';
import { Callout } from '../../components/states.tsx';
import { Verbatim } from '../../components/values.tsx';
import { useHub } from '../../hooks/hub.ts';

function Exchange({ result }: { result: OutputOf<'testDestination'> }): VNode {
  const { delivered, code, reason, durationMs, request, reply } = result;
  return (
    <>
      <Callout
        alert
        tone={delivered ? 'good' : 'bad'}
        title={code ? causeOf(code) : `Acknowledged in ${formatDuration(durationMs)}`}
      >
        {reason}
      </Callout>
      {Object.entries({ Request: request, Reply: reply }).map(
        ([side, text]) =>
          text && (
            <div key={side} class="field">
              {side}
              <Verbatim text={text} />
            </div>
          ),
      )}
    </>
  );
}

export function TestDialog({ name }: { name: string }): VNode {
  const { api } = useHub();
  const [result, setResult] = useState<OutputOf<'testDestination'>>();
  const submit = async (): Promise<undefined> => {
    setResult(undefined);
    setResult(await api.call('testDestination', { name }));
  };
  return (
    <Dialog wide title={`Test ${name}`} verb="Send a test" submit={submit}>
      <p>This sends one record with made-up values to the real listener. Nothing is queued or retried.</p>
      {result && <Exchange result={result} />}
    </Dialog>
  );
}
