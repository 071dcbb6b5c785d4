import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Names } from '../model/names.ts';
import { messageOf } from '../model/problem.ts';
import type { Path, Report } from './config-error.ts';

/** Turns what one place in the file says into what it refers to, and reports mistakes at that place. */
export class Resolver {
  constructor(
    private readonly folder: string,
    private readonly report: Report,
    private readonly path: Path = [],
  ) {}

  at(...path: Path): Resolver {
    return new Resolver(this.folder, this.report, [...this.path, ...path]);
  }

  mistake(message: string): undefined {
    this.report(this.path, message);
  }

  /** `what` completes "There is no ... named X". */
  find<T extends { name: string }>(names: Names<T>, name: string, what: string): T | undefined {
    return names.get(name) ?? this.mistake(`There is no ${what} named ${name}. ${names.hint(name)}`);
  }

  findAll<T extends { name: string }>(names: Names<T>, wanted: readonly string[], what: string): T[] {
    return [...new Set(wanted.flatMap((name, index) => this.at(index).find(names, name, what) ?? []))];
  }

  /** Resolves each entry of a map at its own key, leaving out those that fail. */
  each<Raw, T>(entries: Record<string, Raw>, build: (name: string, raw: Raw, at: Resolver) => T | undefined): T[] {
    return Object.entries(entries).flatMap(([name, raw]) => build(name, raw, this.at(name)) ?? []);
  }

  /** Relative paths start at the config file. */
  fullPath(path: string): string {
    return resolve(this.folder, path);
  }

  readFile(path: string | undefined): string | undefined {
    try {
      return path && readFileSync(this.fullPath(path), 'utf8');
    } catch (error) {
      return this.mistake(`Cannot read the file: ${messageOf(error)}`);
    }
  }
}
