export type Path = readonly (string | number)[];

export interface Mistake {
  readonly line: number;
  /** Such as `destinations.erp.url`. Empty for the file as a whole. */
  readonly key: string;
  readonly message: string;
}

/** Notes a mistake and carries on, so that one run reports them all. */
export type Report = (path: Path, message: string) => void;

export class ConfigError extends Error {
  constructor(
    readonly file: string,
    readonly mistakes: readonly Mistake[],
  ) {
    super(mistakes.map(({ line, key, message }) => `${file}:${line}: ${key ? `${key}: ` : ''}${message}`).join('\n'));
  }
}
