<?xml version="1.0" encoding="UTF-8"?>
<soapenv:Envelope xmlns:soapenv="http://schemas.xmlsoap.org/soap/envelope/" xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
 <soapenv:Body>
  <notifications xmlns="http://soap.sforce.com/2005/09/outbound">
   <OrganizationId>00D000000000001EAA</OrganizationId>
   <ActionId>04kL7AFX13xgws5IHA</ActionId>
   <SessionId xsi:nil="true"/>
   <EnterpriseUrl>https://hub.example.com/services/Soap/c/66.0/00D000000000001</EnterpriseUrl>
   <PartnerUrl>https://hub.example.com/services/Soap/u/66.0/00D000000000001</PartnerUrl>
   <Notification>
    <Id>04lphXdkVm7endSAJQ</Id>
    <sObject xsi:type="sf:Opportunity" xmlns:sf="urn:sobject.enterprise.soap.sforce.com">
     <sf:Id>deal-17</sf:Id>
     <sf:Amount>1200.5</sf:Amount>
     <sf:CloseDate>2027-01-31</sf:CloseDate>
     <sf:Name>Fish &amp; chips</sf:Name>
     <sf:StageName>Closed Won</sf:StageName>
    </sObject>
   </Notification>
  </notifications>
 </soapenv:Body>
</soapenv:Envelope>