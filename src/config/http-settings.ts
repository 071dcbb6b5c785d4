import type { TlsFiles } from './config.ts';
import type { Login, Template } from './destination.ts';

export interface OAuthClient {
  readonly type: 'oauth2';
  readonly tokenUrl: string;
  readonly clientId: string;
  readonly clientSecret: string;
  readonly credentialsIn: 'header' | 'body';
  readonly scope?: string;
  readonly audience?: string;
}

/** Where a destination's requests go, and how they are protected. */
export interface HttpSettings {
  /** Its query and credentials are secrets. */
  readonly url: string;
  /** Whether the URL's whole path is a secret too, not only the parts that look like one. */
  readonly secretPath?: boolean;
  readonly tls?: TlsFiles;
  readonly proxy?: string;
  /** In bytes. */
  readonly maxReplySize?: number;
  readonly auth?:
    | ({ readonly type: 'basic' } & Login)
    | { readonly type: 'bearer'; readonly token: string }
    | OAuthClient;
  /** Their fixed text is taken for a secret. */
  readonly headers?: readonly { readonly name: string; readonly value: Template }[];
  /** Fixed text in the body that must not be shown. */
  readonly secrets?: readonly string[];
  /** Each signs every request. */
  readonly signingSecrets?: readonly string[];
  readonly wsSecurity?: Login & { readonly passwordType: 'text' | 'digest' };
}
