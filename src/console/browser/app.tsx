import type { ComponentType, VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { LocationProvider, Route, Router } from 'preact-iso/router';
import { SCREEN_PATHS } from '../protocol.ts';
import { Api, currentSession, type Session } from './api.ts';
import { Shell } from './components/shell.tsx';
import { Actions } from './screens/actions.tsx';
import { Destinations } from './screens/destinations/destinations.tsx';
import { Events } from './screens/events/events.tsx';
import { MessageScreen } from './screens/messages/message.tsx';
import { Messages } from './screens/messages/messages.tsx';
import { Overview } from './screens/overview/overview.tsx';
import { Records } from './screens/records.tsx';
import { SignIn } from './screens/sign-in.tsx';
import { Sources } from './screens/sources.tsx';
import { Unicity } from './screens/unicity/unicity.tsx';

const SCREENS: Record<(typeof SCREEN_PATHS)[number], ComponentType> = {
  '/': Overview,
  '/messages': Messages,
  '/messages/:id': MessageScreen,
  '/records': Records,
  '/destinations': Destinations,
  '/unicity': Unicity,
  '/events': Events,
  '/sources': Sources,
  '/actions': Actions,
};

export function App(): VNode | null {
  const [session, setSession] = useState<Session | 'none' | 'unknown'>('unknown');
  useEffect(() => void currentSession().then(setSession, () => setSession('none')), []);
  const api = useMemo(() => typeof session === 'object' && new Api(session, () => setSession('none')), [session]);

  if (!api) return session === 'none' ? <SignIn onSignedIn={setSession} /> : null;
  return (
    <LocationProvider>
      <Shell api={api}>
        <Router>
          {SCREEN_PATHS.map((path) => (
            <Route key={path} path={path} component={SCREENS[path]} />
          ))}
        </Router>
      </Shell>
    </LocationProvider>
  );
}
