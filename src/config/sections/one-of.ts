import { z } from 'zod';
import { didYouMean } from '../../model/names.ts';
import { isPlainObject, shown } from '../../model/values.ts';

/** One of several sections, chosen by its `type`. */
export function oneOf<All extends Record<string, z.ZodObject>>(sections: All): z.ZodType<z.output<All[keyof All]>> {
  return z.discriminatedUnion('type', Object.values(sections) as [All[keyof All]], {
    error: ({ input }) => {
      if (!isPlainObject(input)) return undefined;
      const wrong = input.type === undefined ? 'Is required.' : `${shown(input.type)} is not allowed here.`;
      return `${wrong} ${didYouMean(String(input.type), Object.keys(sections))}`;
    },
  });
}
