import type { Value } from '../../model/values.ts';
import type { Numeric } from './arithmetic.ts';
import { type Builtin, expectCount, expectType, type Run, type Term } from './term.ts';

interface Values {
  text: string;
  number: Numeric;
  boolean: boolean;
  date: string;
  datetime: string;
}

type Type = keyof Values;
type Arguments<Types extends readonly Type[], Blank> = { [Index in keyof Types]: Values[Types[Index]] | Blank };
type Apply = (...args: Value[]) => Value;

const BLANK: Run = () => null;

/** A function of up to three values that may be blank. The last `optional` of them are blank when left out. */
export function lenient<const Types extends readonly Type[], Result extends Type>(
  types: Types,
  type: Result,
  apply: (...args: Arguments<Types, null>) => Values[Result] | null,
  optional = 0,
): Builtin {
  return (use) => {
    expectCount(use, types.length - optional, types.length);
    for (const [index, wanted] of types.slice(0, use.args.length).entries())
      expectType(use, use.args[index] as Term, wanted);
    const [first = BLANK, second = BLANK, third = BLANK] = use.args.map((term) => term.run);
    return {
      type,
      run(scope) {
        const result = (apply as unknown as Apply)(first(scope), second(scope), third(scope));
        return result === '' ? null : result;
      },
    };
  };
}

/** A function of up to three values that is blank when any of them is. */
export function strict<const Types extends readonly Type[], Result extends Type>(
  types: Types,
  type: Result,
  apply: (...args: Arguments<Types, never>) => Values[Result] | null,
): Builtin {
  const count = types.length;
  const guarded: Apply = (first, second, third) =>
    first === null || (count > 1 && second === null) || (count > 2 && third === null)
      ? null
      : (apply as unknown as Apply)(first, second, third);
  return lenient<readonly Type[], Type>(types, type, guarded);
}
