import { closest, distance } from 'fastest-levenshtein';

/** Things found by name in any letter case, as Salesforce finds objects and fields. */
export class Names<T extends { readonly name: string }> {
  private readonly byName = new Map<string, T>();

  constructor(readonly all: readonly T[]) {
    for (const item of all) this.byName.set(item.name, item).set(item.name.toLowerCase(), item);
  }

  get(name: string): T | undefined {
    return this.byName.get(name) ?? this.byName.get(name.toLowerCase());
  }

  /** A sentence for someone who asked for a name that is not here. */
  hint(name: string): string {
    return didYouMean(
      name,
      this.all.map((item) => item.name),
    );
  }
}

export function didYouMean(wrong: string, choices: readonly string[]): string {
  if (choices.length === 0) return 'None is defined.';
  const typed = wrong.slice(0, 100).toLowerCase();
  const lowered = choices.map((choice) => choice.toLowerCase());
  const nearest = closest(typed, lowered);
  if (distance(typed, nearest) <= Math.max(2, typed.length / 3))
    return `Did you mean ${choices[lowered.indexOf(nearest)]}?`;
  return `Choose from ${choices.slice(0, 12).join(', ')}${choices.length > 12 ? ' and others' : ''}.`;
}
