import type { XmlNode } from '../../model/xml-tree.ts';
import type { Services } from '../../services/services.ts';
import type { Caller } from '../caller.ts';

export interface SoapRequest {
  readonly hub: Services;
  readonly caller: Caller;
  readonly api: 'partner' | 'enterprise';
  /** Such as `66.0`. */
  readonly version: string;
  /** The envelope's Header. */
  readonly header?: XmlNode;
  /** The element in the Body, which names the call. */
  readonly call: XmlNode;
  /** Adds an HTTP header to the reply. */
  setHeader(name: string, value: string): void;
}

/**
 * Gives the content of the call's `...Response` element. The API's namespace is the default one there, `sf` is that of
 * its sObjects, and `xsi` and `xsd` are declared. What it throws becomes a fault.
 */
export type SoapCall = (request: SoapRequest) => Promise<string>;
