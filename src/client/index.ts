export type { EventInput, InputValue, Receipt } from './event-input.ts';
export { type Inbox, type InboxOptions, openInbox } from './inbox.ts';
export { type Listener, type ListenerOptions, type Refusal, startListener } from './listener.ts';
export type { FieldValue, Message, Sender } from './message.ts';
export { PublishError } from './publish-error.ts';
export { Publisher, type PublisherOptions } from './publisher.ts';
export { type Subscriber, type SubscriberOptions, startSubscriber } from './subscriber.ts';
