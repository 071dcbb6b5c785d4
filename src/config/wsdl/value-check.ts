import { type FieldTypeName, readValue } from '../../model/field-types.ts';
import { didYouMean } from '../../model/names.ts';
import { messageOf } from '../../model/problem.ts';
import { findNonXmlCharacter } from '../../model/xml-text.ts';
import { loneField, type Template } from '../destination.ts';
import type { Shape } from './schema.ts';

/** For each kind of built-in type, the types of field that fit it, its own first. Text may hold a numeric key. */
const FITTING: readonly (readonly [RegExp, readonly FieldTypeName[]])[] = [
  [/^(decimal|double|float)$/, ['number', 'integer']],
  [/^(int|long|short|byte|unsigned\w+|\w*[Ii]nteger)$/, ['integer', 'id', 'text']],
  [/^boolean$/, ['boolean']],
  [/^date$/, ['date']],
  [/^dateTime$/, ['datetime']],
];

function fittingTypes({ builtIn = '' }: Shape): readonly FieldTypeName[] | undefined {
  return FITTING.find(([pattern]) => pattern.test(builtIn))?.[1];
}

export function mayBeEmpty(shape: Shape): boolean {
  return !fittingTypes(shape) && (shape.choices?.includes('') ?? true);
}

/** Why a template cannot fill a simple type, as far as that can be known before there is a record. */
export function misfit(template: Template, shape: Shape): string | undefined {
  const types = fittingTypes(shape);
  const field = loneField(template);
  if (field) {
    if (!types || types.includes(field.type)) return undefined;
    return `${field.name} is of type ${field.type}, but the WSDL wants ${shape.builtIn} here.`;
  }
  const text = template.filter((part) => typeof part === 'string').join('');
  if (findNonXmlCharacter(text) >= 0) return 'Has a character that XML cannot carry.';
  if (template.some((part) => typeof part !== 'string')) return undefined;
  if (shape.choices?.includes(text) === false)
    return `The WSDL does not allow this. ${didYouMean(text, shape.choices)}`;
  try {
    readValue(types?.[0] ?? 'text', text);
    return undefined;
  } catch (error) {
    return `This ${messageOf(error)}.`;
  }
}
