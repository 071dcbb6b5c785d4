import { escapeXml } from '../model/xml-text.ts';

/** Anything shorter is more likely a flag than a secret, and hiding it would garble the text around it. */
const SHORTEST_SECRET = 4;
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

/** What must not show in text that came from a destination. Error pages often quote the request. */
export class Secrets {
  private readonly spelt: readonly string[];

  constructor(private readonly secrets: readonly (string | undefined)[]) {
    const long = secrets.filter((secret): secret is string => (secret?.length ?? 0) >= SHORTEST_SECRET);
    this.spelt = [...new Set(long.flatMap(spellings))].sort((a, b) => b.length - a.length);
  }

  and(...more: (string | undefined)[]): Secrets {
    return new Secrets([...this.secrets, ...more]);
  }

  hide(text: string): string {
    return this.spelt.reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
  }

  /** The start of outside text, fit to store and print: PostgreSQL refuses NUL, and terminals obey escape codes. */
  excerpt(text: string, length = REPLY_LENGTH): string {
    const start = this.hide(text).slice(0, length);
    return start.replace(/[^\P{Cc}\t\n\r]/gu, '\uFFFD').toWellFormed();
  }

  reason(text: string): string {
    return this.excerpt(text, REASON_LENGTH);
  }
}
