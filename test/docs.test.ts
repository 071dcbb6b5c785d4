import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { slug } from 'github-slugger';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { parseConfig } from '../src/config/load.ts';
import { isPlainObject } from '../src/model/values.ts';
import { editorFaults } from './contracts/validators.ts';
import { CLI, runCli } from './support/cli.ts';
import { scratchFolder } from './support/configs.ts';
import { BASE, supplyFiles, VARIABLES } from './support/docs-config.ts';
import { PAGES, ROOT, tokensOf } from './support/markdown.ts';
import { followReadme } from './support/readme.ts';

test("the README's commands deliver a deal, from an empty folder", async () => {
  const bin = scratchFolder();
  writeFileSync(join(bin, 'postrider'), `#!/bin/sh\nexec "${process.execPath}" "${CLI}" "$@"\n`, { mode: 0o755 });
  await followReadme(bin);
});

/** The base's own maps are added to, and a fragment's settings take the place of the base's. */
function merged(base, fragment) {
  if (!isPlainObject(base) || !isPlainObject(fragment) || (base.type && base.type !== fragment.type))
    return fragment ?? base;
  const keys = Object.keys({ ...base, ...fragment });
  return Object.fromEntries(keys.map((key) => [key, merged(base[key], fragment[key])]));
}

/** Puts a fragment that starts below the top of the file where it belongs. */
function placed(fragment) {
  if (fragment.when) return { rules: { shown: { object: 'Opportunity', send: 'base', ...fragment } } };
  return fragment;
}

const helps = new Map<string, Promise<string>>();
function helpOf(words: string[]) {
  const key = words.join(' ');
  if (!helps.has(key))
    helps.set(
      key,
      runCli([...words, '--help']).then(({ stdout }) => stdout),
    );
  return helps.get(key);
}

/** The words and flags of a command line that the program does not have. */
async function unknownIn(line: string) {
  const words = line
    .replace(/"[^"]*"|'[^']*'/g, 'TEXT')
    .split(/ [#|&>;]/)[0]
    .trim()
    .split(/\s+/);
  const path = [];
  for (const word of words) {
    const commands = (await helpOf(path)).split('\nCommands:')[1];
    if (!commands || !/^[a-z][a-z-]*$/.test(word)) break;
    if (!new RegExp(`^  ${word}[ |]`, 'm').test(commands)) return [`${word} in: postrider ${line}`];
    path.push(word);
  }
  const options = (await helpOf(path)).match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm);
  const flags = words.flatMap((word) => /^\[?(--[\w-]+)/.exec(word)?.[1] ?? []);
  return flags.filter((flag) => !options.includes(flag)).map((flag) => `${flag} in: postrider ${line}`);
}

describe.each(PAGES)('%s', (page) => {
  test('its links lead somewhere', () => {
    const links = tokensOf(page, 'link', 'image').filter(({ href }) => !/^\w+:/.test(href));
    const broken = links.filter(({ href }) => {
      const [file, anchor] = href.split('#');
      const target = file ? join(dirname(page), file) : page;
      if (!existsSync(join(ROOT, target))) return true;
      return anchor !== undefined && !tokensOf(target, 'heading').some(({ text }) => slug(text) === anchor);
    });
    expect(broken.map(({ href }) => href)).toEqual([]);
  });

  test('its commands and flags exist', async () => {
    const code = tokensOf(page, 'codespan', 'code').filter(({ lang }) => !lang || lang === 'sh');
    const lines = code.flatMap(
      ({ text }) => text.replaceAll('\\\n', ' ').match(/(?<=(^|[|&(] ?|\$ |npx )postrider ).*/gm) ?? [],
    );
    const unknown = [];
    for (const line of lines) unknown.push(...(await unknownIn(line)));
    expect(unknown).toEqual([]);
  });

  // A block that is some other program's YAML is marked `yml`.
  const configs = tokensOf(page, 'code').filter(({ lang }) => lang === 'yaml');
  test.for(configs.map(({ text }) => text))('its config %$ loads, and an editor accepts it', async (text) => {
    const folder = await supplyFiles(scratchFolder(), text);
    const whole = (schema) => stringify(merged(BASE, placed(parse(text, { schema, merge: true }))));
    expect(() => parseConfig(whole('failsafe'), join(folder, 'postrider.yaml'), VARIABLES)).not.toThrow();
    expect(editorFaults(whole('core'))).toEqual([]);
  });
});
