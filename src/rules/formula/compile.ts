import type { Channel } from '../../model/channel.ts';
import { type FieldTypeName, readValue } from '../../model/field-types.ts';
import { COMPARISONS } from './builtins/comparisons.ts';
import { DATES } from './builtins/dates.ts';
import { LOGIC } from './builtins/logic.ts';
import { MATH } from './builtins/math.ts';
import { TEXT } from './builtins/text.ts';
import { type Call, type Expression, type FieldReference, MAX_DEPTH, TOO_DEEP } from './expression.ts';
import { formulaType, resolveField, storedValueReader } from './fields.ts';
import { type Formula, FormulaError } from './formula.ts';
import { parseFormula } from './parse.ts';
import { conversionHint, converted, expectCount, fits, type Run, type Term, TYPE_WORDS, type Typed } from './term.ts';

const BUILTINS = new Map(Object.entries({ ...LOGIC, ...COMPARISONS, ...MATH, ...TEXT, ...DATES }));

/** Checks a formula against a channel's fields and compiles it. Throws `FormulaError`. */
export function compileFormula(source: string, channel: Channel, result: FieldTypeName): Formula {
  return { source, ...compileExpression(parseFormula(source), channel, result) };
}

/** The same for a tree, whichever language it came from. */
export function compileExpression(
  expression: Expression,
  channel: Channel,
  result: FieldTypeName,
): Omit<Formula, 'source'> {
  const compiler = new Compiler(channel);
  const { type, run } = compiler.compile(expression, 1);
  const wanted = formulaType(result);
  if (!fits(type, wanted)) {
    const mismatch = `The formula must give ${TYPE_WORDS[wanted]}, not ${TYPE_WORDS[type]}.`;
    throw new FormulaError(mismatch + conversionHint(type, wanted), 0);
  }
  return {
    fields: [...compiler.fields],
    historyFields: [...compiler.historyFields],
    usesHistory: compiler.usesIsNew || compiler.historyFields.size > 0,
    evaluate: asResult(run, result),
  };
}

function asResult(run: Run, result: FieldTypeName): Run {
  if (result === 'boolean') return (scope) => run(scope) === true;
  if (result === 'number' || result === 'date' || result === 'datetime') return run;
  return (scope) => converted('The result', () => readValue(result, run(scope)));
}

class Compiler {
  readonly fields = new Set<string>();
  readonly historyFields = new Set<string>();
  usesIsNew = false;

  constructor(private readonly channel: Channel) {}

  compile(expression: Expression, depth: number): Term {
    const { position } = expression;
    if (depth > MAX_DEPTH) throw new FormulaError(TOO_DEEP, position);
    if (expression.kind === 'literal') return { position, type: expression.type, run: () => expression.value };
    return { position, ...(expression.kind === 'field' ? this.field(expression) : this.call(expression, depth)) };
  }

  private field(reference: FieldReference): Typed {
    const field = resolveField(this.channel, reference);
    const { name } = field;
    const read = storedValueReader(field);
    this.fields.add(name);
    return { type: formulaType(field.type), run: (scope) => read(scope.field(name)) };
  }

  private call(call: Call, depth: number): Typed {
    const { name, position } = call;
    if (name === 'ISCHANGED' || name === 'PRIORVALUE') return this.history(call);
    const builtin = BUILTINS.get(name);
    if (!builtin)
      throw new FormulaError(
        `The function ${name} is not supported. See docs/formulas.md for those that are.`,
        position,
      );
    if (name === 'ISNEW') this.usesIsNew = true;
    return builtin({ name, position, args: call.args.map((argument) => this.compile(argument, depth + 1)) });
  }

  private history(call: Call): Typed {
    expectCount(call, 1);
    const reference = call.args[0] as Expression;
    if (reference.kind !== 'field')
      throw new FormulaError(`${call.name} needs the name of a field.`, reference.position);
    if (this.channel.kind === 'event') {
      throw new FormulaError(`${call.name} needs a record, and ${this.channel.name} is an event type.`, call.position);
    }
    const field = resolveField(this.channel, reference);
    const { name } = field;
    this.historyFields.add(name);
    if (call.name === 'ISCHANGED') return { type: 'boolean', run: (scope) => scope.changed(name) };
    const read = storedValueReader(field);
    return { type: formulaType(field.type), run: (scope) => read(scope.prior(name)) };
  }
}
