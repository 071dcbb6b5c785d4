import { printable } from './values.ts';
import { escapeXml } from './xml-text.ts';

/** These are flags rather than secrets, and hiding them would garble the text around them. */
const FLAG = /^(.{0,3}|true|false)$/;
const REASON_LENGTH = 600;
const REPLY_LENGTH = 1000;

/** The ways in which a reply may spell a secret that it quotes. */
function spellings(secret: string): string[] {
  const json = JSON.stringify(secret).slice(1, -1);
  const form = new URLSearchParams({ s: secret }).toString().slice(2);
  return [
    secret,
    encodeURIComponent(secret.toWellFormed()),
    form,
    json,
    json.replaceAll('/', '\\/'),
    escapeXml(secret),
  ];
}

/** What must not show in text that came from another system. Error pages often quote the request. */
export class Secrets {
  private readonly spelt: readonly string[];

  constructor(private readonly secrets: readonly (string | undefined)[]) {
    const long = secrets.filter((secret): secret is string => !FLAG.test(secret ?? ''));
    this.spelt = [...new Set(long.flatMap(spellings))].sort((a, b) => b.length - a.length);
  }

  and(...more: (string | undefined)[]): Secrets {
    return new Secrets([...this.secrets, ...more]);
  }

  hide(text: string): string {
    return this.spelt.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  }

  /** The start of outside text, fit to store and print. */
  excerpt(text: string, length = REPLY_LENGTH): string {
    return printable(this.hide(text).slice(0, length));
  }

  reason(text: string): string {
    return this.excerpt(text, REASON_LENGTH);
  }
}
