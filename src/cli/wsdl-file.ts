import { readFileSync } from 'node:fs';
import { messageOf } from '../model/problem.ts';
import { CommandError, EXIT } from './exit.ts';

export function readWsdlFile(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    throw new CommandError(`Cannot read the WSDL ${file}: ${messageOf(error)}`, EXIT.usage);
  }
}
