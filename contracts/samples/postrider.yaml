# yaml-language-server: $schema=../config.schema.json
# The hub that the samples come from.
publicUrl: https://hub.example.com

clients:
  ops: { secret: "${OPS_SECRET}", admin: true }

objects:
  Opportunity:
    fields:
      Name: { type: text, required: true }
      StageName: text
      Amount: number
      CloseDate: date

events:
  Order_Event__e:
    fields: { OrderNumber__c: text }

destinations:
  erp: { url: https://erp.example.com/listener, object: Opportunity }
  shipping: { type: webhook, url: https://shipping.example.com/hooks, object: Opportunity }

rules:
  all: { object: Opportunity, send: [erp, shipping] }
