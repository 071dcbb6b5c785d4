import type { OutboundMessageDestination } from '../../config/destination.ts';
import { FIELD_TYPES } from '../../model/field-types.ts';
import { escapeXml } from '../../model/xml-text.ts';
import { Endpoint } from '../http/endpoint.ts';
import {
  ENTERPRISE_NAMESPACE,
  inWireOrder,
  OUTBOUND_NAMESPACE,
  SOBJECT_NAMESPACE,
  sendsSalesforceIds,
  XSD_NAMESPACE,
} from './contract.ts';

/** The contract of a destination's listener, with the names and the shape that Salesforce gives one. */
export function wsdlFor(destination: OutboundMessageDestination): string {
  const object = destination.channel.name;
  const fields = inWireOrder(destination.fields).map(
    ({ name, type }) =>
      `\n              <element name="${name}" type="${FIELD_TYPES[type].xsd}" nillable="true" minOccurs="0"/>`,
  );
  const schema = `schema xmlns="${XSD_NAMESPACE}" elementFormDefault="qualified"`;

  return `<?xml version="1.0" encoding="UTF-8"?>
<!-- Postrider outbound messages, API Version 1.0 -->
<definitions targetNamespace="${OUTBOUND_NAMESPACE}"
    xmlns="http://schemas.xmlsoap.org/wsdl/"
    xmlns:soap="http://schemas.xmlsoap.org/wsdl/soap/"
    xmlns:tns="${OUTBOUND_NAMESPACE}"
    xmlns:xsd="${XSD_NAMESPACE}"
    xmlns:ent="${ENTERPRISE_NAMESPACE}"
    xmlns:ens="${SOBJECT_NAMESPACE}">
  <types>
    <${schema} targetNamespace="${ENTERPRISE_NAMESPACE}">
      <simpleType name="ID">
        <restriction base="xsd:string">
          <length value="18"/>
          <pattern value="[a-zA-Z0-9]{18}"/>
        </restriction>
      </simpleType>
    </schema>
    <${schema} targetNamespace="${SOBJECT_NAMESPACE}">
      <import namespace="${ENTERPRISE_NAMESPACE}"/>
      <complexType name="sObject">
        <sequence>
          <element name="fieldsToNull" type="xsd:string" nillable="true" minOccurs="0" maxOccurs="unbounded"/>
          <element name="Id" type="${sendsSalesforceIds(destination) ? 'ent:ID' : 'xsd:string'}" nillable="true"/>
        </sequence>
      </complexType>
      <complexType name="AggregateResult">
        <complexContent>
          <extension base="ens:sObject">
            <sequence>
              <any namespace="##targetNamespace" minOccurs="0" maxOccurs="unbounded" processContents="lax"/>
            </sequence>
          </extension>
        </complexContent>
      </complexType>
      <complexType name="${object}">
        <complexContent>
          <extension base="ens:sObject">
            <sequence>${fields.join('')}
            </sequence>
          </extension>
        </complexContent>
      </complexType>
    </schema>
    <${schema} targetNamespace="${OUTBOUND_NAMESPACE}">
      <import namespace="${ENTERPRISE_NAMESPACE}"/>
      <import namespace="${SOBJECT_NAMESPACE}"/>
      <element name="notifications">
        <complexType>
          <sequence>
            <element name="OrganizationId" type="ent:ID"/>
            <element name="ActionId" type="ent:ID"/>
            <element name="SessionId" type="xsd:string" nillable="true"/>
            <element name="EnterpriseUrl" type="xsd:string"/>
            <element name="PartnerUrl" type="xsd:string"/>
            <element name="Notification" type="tns:${object}Notification" maxOccurs="100"/>
          </sequence>
        </complexType>
      </element>
      <complexType name="${object}Notification">
        <sequence>
          <element name="Id" type="ent:ID"/>
          <element name="sObject" type="ens:${object}"/>
        </sequence>
      </complexType>
      <element name="notificationsResponse">
        <complexType>
          <sequence>
            <element name="Ack" type="xsd:boolean"/>
          </sequence>
        </complexType>
      </element>
    </schema>
  </types>
  <message name="notificationsRequest">
    <part name="request" element="tns:notifications"/>
  </message>
  <message name="notificationsResponse">
    <part name="response" element="tns:notificationsResponse"/>
  </message>
  <portType name="NotificationPort">
    <operation name="notifications">
      <input message="tns:notificationsRequest"/>
      <output message="tns:notificationsResponse"/>
    </operation>
  </portType>
  <binding name="NotificationBinding" type="tns:NotificationPort">
    <soap:binding style="document" transport="http://schemas.xmlsoap.org/soap/http"/>
    <operation name="notifications">
      <soap:operation soapAction=""/>
      <input>
        <soap:body use="literal"/>
      </input>
      <output>
        <soap:body use="literal"/>
      </output>
    </operation>
  </binding>
  <service name="NotificationService">
    <port name="Notification" binding="tns:NotificationBinding">
      <soap:address location="${escapeXml(new Endpoint(destination.url).address)}"/>
    </port>
  </service>
</definitions>
`;
}
