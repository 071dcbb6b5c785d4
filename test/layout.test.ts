import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';

/** The parts of src in the order of the architecture page's table. */
const page = readFileSync('docs/architecture.md', 'utf8');
const rows = page.slice(page.indexOf('## The source')).matchAll(/^\| (`.*?`) +\|/gm);
const ORDER = [...rows].flatMap(([, names]) => names.replaceAll('`', '').split(', '));

const FILES = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
const partOf = (file: string) => file.split(sep)[0];

function importsOf(file: string) {
  const specifiers = readFileSync(join('src', file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g);
  return [...specifiers].map(([, specifier]) => specifier);
}

test('the architecture page lists every part of src', () => {
  expect(ORDER.toSorted()).toEqual(readdirSync('src').sort());
});

test('imports point one way', () => {
  const upward = FILES.flatMap((file) =>
    importsOf(file)
      .filter((specifier) => specifier.startsWith('.'))
      .map((specifier) => relative('src', join('src', dirname(file), specifier)))
      .filter((target) => ORDER.indexOf(partOf(target)) > ORDER.indexOf(partOf(file)))
      .map((target) => `${file} imports ${target}`),
  );
  expect(upward).toEqual([]);
});

test('every dependency is used', () => {
  const source = FILES.map((file) => readFileSync(join('src', file), 'utf8')).join('\n');
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(Object.keys(dependencies).filter((name) => !new RegExp(`'${name}['/]`).test(source))).toEqual([]);
});
