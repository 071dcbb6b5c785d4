import { Decimal } from 'decimal.js';
import { WSDL } from 'soap';

export const OUTBOUND_NAMESPACE = 'http://soap.sforce.com/2005/09/outbound';
const SOBJECT_NAMESPACE = 'urn:sobject.enterprise.soap.sforce.com';

/** The least that the `soap` package needs in order to take the outbound messages of any object. */
export const ANY_OBJECT_WSDL = `<definitions targetNamespace="${OUTBOUND_NAMESPACE}" xmlns:tns="${OUTBOUND_NAMESPACE}"
    xmlns="http://schemas.xmlsoap.org/wsdl/" xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <types>
    <xsd:schema targetNamespace="${OUTBOUND_NAMESPACE}" elementFormDefault="qualified">
      <xsd:element name="notifications">
        <xsd:complexType><xsd:sequence><xsd:any maxOccurs="unbounded" processContents="lax"/></xsd:sequence></xsd:complexType>
      </xsd:element>
      <xsd:element name="notificationsResponse">
        <xsd:complexType><xsd:sequence><xsd:element name="Ack" type="xsd:boolean"/></xsd:sequence></xsd:complexType>
      </xsd:element>
    </xsd:schema>
  </types>
  <message name="request"><part name="request" element="tns:notifications"/></message>
  <message name="response"><part name="response" element="tns:notificationsResponse"/></message>
  <portType name="Port">
    <operation name="notifications"><input message="tns:request"/><output message="tns:response"/></operation>
  </portType>
  <binding name="Binding" type="tns:Port">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="notifications">
      <soap:operation soapAction=""/><input><soap:body use="literal"/></input><output><soap:body use="literal"/></output>
    </operation>
  </binding>
  <service name="NotificationService">
    <port name="Notification" binding="tns:Binding"><soap:address location="http://localhost/"/></port>
  </service>
</definitions>`;

function exactNumber(text: string): number | string {
  const number = Number(text);
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER && new Decimal(text).equals(number) ? number : text;
}

const asText = (text: string): string => text;

const READERS = {
  ...Object.fromEntries(['int', 'integer', 'long', 'double', 'float', 'decimal'].map((type) => [type, exactNumber])),
  date: asText,
  dateTime: asText,
};

/** A WSDL that changes no value. Left alone, `soap` trims text, rounds numbers and cuts times to milliseconds. */
export class ExactWsdl extends WSDL {
  constructor(text: string) {
    super(text, '', { customDeserializer: READERS });
    this.options.preserveWhitespace = true;
  }

  /** Makes text of every field that the WSDL does not declare, since `soap` drops a blank value that has no type. */
  override findSchemaObject(namespace: string, name: string): ReturnType<WSDL['findSchemaObject']> {
    const declared = super.findSchemaObject(namespace, name);
    if (namespace !== SOBJECT_NAMESPACE) return declared;
    const types = new Proxy(declared?.description(this.definitions) ?? {}, {
      get: (known, field: string) =>
        Object.hasOwn(known, field) || field.endsWith('[]') ? known[field] : 'xsd:string',
    });
    return { description: () => types };
  }
}
