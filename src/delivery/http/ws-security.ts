import type { HttpSettings } from '../../config/http-settings.ts';

const PASSWORD_TYPES = { text: 'PasswordText', digest: 'PasswordDigest' } as const;

/** Makes a function that adds a new UsernameToken to an envelope of the hub's own making. */
export async function usernameTokenAdder({
  username,
  password,
  passwordType,
}: NonNullable<HttpSettings['wsSecurity']>): Promise<(envelope: Buffer) => Buffer> {
  const { WSSecurity } = await import('soap');
  const security = new WSSecurity(username, password, { passwordType: PASSWORD_TYPES[passwordType], hasNonce: true });
  return (envelope) =>
    Buffer.from(
      envelope
        .toString()
        .replace(/<(soap|soapenv):(Header|Body)>/, (tag, prefix, name) =>
          name === 'Header' ? tag + security.toXML() : `<${prefix}:Header>${security.toXML()}</${prefix}:Header>${tag}`,
        ),
    );
}
