import { configSchema } from '../../src/config/schema.ts';
import { type JsonSchema, jsonSchemaOf, type Setting, settingOf, VARIABLE } from './settings-tree.ts';

const ROOT = settingOf(configSchema);

const TOPICS: Record<string, readonly string[]> = {
  listen: ['security'],
  kafka: ['kafka'],
  retention: ['operations'],
  clients: ['security', 'login'],
  objects: ['publishing', 'unicity', 'callbacks'],
  events: ['publishing', 'rules'],
  destinations: ['destinations', 'listeners', 'delivery', 'outbound-security', 'callbacks'],
  rules: ['rules', 'formulas'],
  sources: ['sources', 'salesforce-source'],
  warehouse: ['snowflake', 'unicity'],
  alerts: ['alerts'],
};

const INTRODUCTION = `# Configuration

<!-- Written by \`npm run contracts\` from the descriptions in src/config. -->

The hub reads \`postrider.yaml\`, or the file that \`--config\` names. \`postrider init\` writes one, and \`postrider check\` lists
every mistake with its line. \`postrider reload\` applies a change without a restart, except to where the hub listens,
\`dataDir\`, \`kafka\` and \`database\`.

- \`\${NAME}\` in a value is read from the environment, and \`$\${NAME}\` is that text itself.
- The file is UTF-8. Put single quotes round a value that starts with \`!\`, \`*\`, \`&\` or \`{\`, or that has \` #\` or \`: \` in it.
- Relative paths start at the file. A list of one item needs no brackets. A flag is \`true\` or \`false\`.
- A duration is written \`200ms\`, \`15s\`, \`60m\`, \`24h\` or \`7d\`.
- For completion and checks in an editor, start the file with \`# yaml-language-server: $schema=PATH\`, where \`PATH\` leads to
  [config.schema.json](../contracts/config.schema.json).

Where a section holds things by name, its table is for one of them. \`*\` is a name of your choice, and a **bold** setting is
required once its section is there. "For" lists the values of \`type\` that take a setting, unless all do.`;

export function configJsonSchema(): JsonSchema {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'postrider.yaml',
    ...jsonSchemaOf(ROOT),
    definitions: { variable: { type: 'string', pattern: VARIABLE } },
  };
}

interface Row extends Setting {
  readonly path: string;
  /** The values of `type` under which it exists, unless it does under all. */
  readonly types?: readonly string[];
}

/** A setting that several types share has one row. */
function variantRows(variants: readonly Setting[], prefix: string): Row[] {
  const typeOf = ({ members }: Setting): string => String(members?.type?.kind);
  const usual = variants.find(({ members }) => members?.type?.optional);
  const merged = new Map<string, Row>();
  for (const variant of variants) {
    const own = rowsUnder(variant, prefix).filter(({ path }) => path !== `${prefix}type`);
    for (const row of own) {
      const within = own.find(({ path }) => row.path.startsWith(`${path}.`))?.meaning;
      const key = JSON.stringify([within, row.path, row.kind, row.meaning, row.default, row.optional, row.types]);
      const meaning = row.types ? `With ${row.types.join(' or ')}: ${row.meaning}` : row.meaning;
      merged.set(key, {
        ...row,
        meaning: row.meaning && meaning,
        types: [...(merged.get(key)?.types ?? []), typeOf(variant)],
      });
    }
  }
  const rows = [...merged.values()].map((row) => ({
    ...row,
    types: row.types?.length === variants.length ? undefined : row.types,
  }));
  const type: Row = {
    path: `${prefix}type`,
    kind: variants.map(typeOf).join(', '),
    meaning: 'Which of these it is.',
    optional: usual !== undefined,
    default: usual && typeOf(usual).replaceAll('`', ''),
    spellings: [],
  };
  return [type, ...rows.filter(({ types }) => !types), ...rows.filter(({ types }) => types)];
}

export function rowsUnder({ members = {}, entry, variants }: Setting = ROOT, prefix = ''): Row[] {
  if (entry) return rowsUnder(entry, `${prefix}*.`);
  if (variants) return variantRows(variants, prefix);
  return Object.entries(members).flatMap(([name, member]) => [
    { ...member, path: prefix + name },
    ...rowsUnder(member, `${prefix}${name}.`),
  ]);
}

function table(rows: readonly Row[]): string {
  const typed = rows.some(({ types }) => types);
  const cells = rows.map(({ path, optional, kind, default: usual, meaning = '', types = [] }) => [
    optional ? `\`${path}\`` : `**\`${path}\`**`,
    kind,
    usual === undefined ? '' : `\`${usual}\``,
    meaning,
    ...(typed ? [types.join(', ')] : []),
  ]);
  const headings = ['Setting', 'Type', 'Default', 'Meaning', ...(typed ? ['For'] : [])];
  const widths = headings.map((_, index) => Math.max(...[headings, ...cells].map((line) => line[index]?.length ?? 0)));
  return [headings, widths.map((width) => '-'.repeat(width)), ...cells]
    .map((line) => `| ${line.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join(' | ')} |`)
    .join('\n');
}

export function configurationPage(): string {
  const all = Object.entries(ROOT.members ?? {});
  const isPlain = (setting: Setting): boolean => rowsUnder(setting).length === 0;
  const plain = all.filter(([, setting]) => isPlain(setting)).map(([path, setting]) => ({ ...setting, path }));
  const sections = all
    .filter(([, setting]) => !isPlain(setting))
    .map(([name, setting]) => {
      const links = TOPICS[name]?.map((page) => `[${page.replace('-', ' ')}](${page}.md)`).join(', ');
      return `## ${name}\n\n${setting.meaning}${links ? ` See ${links}.` : ''}\n\n${table(rowsUnder(setting.entry ?? setting))}`;
    });
  return `${[INTRODUCTION, table(plain), ...sections].join('\n\n')}\n`;
}
