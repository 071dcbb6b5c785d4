import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { type Session, signIn } from '../api.ts';
import { Brand } from '../components/sidebar.tsx';
import { Failure } from '../components/states.tsx';

export function SignIn({ onSignedIn }: { onSignedIn(session: Session): void }): VNode {
  const secret = useRef<HTMLInputElement>(null);
  const [error, setError] = useState<Error>();
  useEffect(() => {
    document.title = 'Sign in · Postrider';
    secret.current?.select();
    secret.current?.focus();
  }, [error]);
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    signIn(secret.current?.value ?? '').then(onSignedIn, setError);
  };
  return (
    <main class="sign-in">
      <form onSubmit={onSubmit}>
        <Brand />
        <h1>Sign in</h1>
        <label class="field">
          Secret
          <input ref={secret} type="password" autocomplete="current-password" required />
        </label>
        <Failure error={error} />
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted">
          Use the secret of a client that has <code>admin</code> or <code>readOnly</code> in <code>postrider.yaml</code>
          .
        </p>
      </form>
    </main>
  );
}
