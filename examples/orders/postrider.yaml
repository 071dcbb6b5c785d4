# start.js sets the ${...} values: free ports, fresh secrets and a temporary folder.
listen: { port: "${HUB_PORT}" }
dataDir: ${DATA_DIR}

clients:
  crm: { secret: "${CRM_SECRET}", publish: [Opportunity] }
  ops: { secret: "${OPS_SECRET}", admin: true }

objects:
  Opportunity:
    fields:
      Name: { type: text, required: true }
      StageName: text
      Amount: number
      OrderNumber__c: text
    keys:
      order_number: { fields: [OrderNumber__c], onDuplicate: hold }

events:
  Order_Event__e:
    fields: { OrderNumber__c: text, Gross__c: number }

destinations:
  erp:
    type: outbound-message
    url: ${ERP_URL}
    object: Opportunity
    fields: [Name, Amount, OrderNumber__c]
    retry: { deadline: 1m } # 24h by default. This is short, so that you can watch a message die.

rules:
  won:
    object: Opportunity
    on: becomes-true
    when: StageName = "Closed Won"
    send: [erp]
    publish:
      event: Order_Event__e
      fields: { OrderNumber__c: OrderNumber__c, Gross__c: "ROUND(Amount * 1.2, 2)" }

warehouse:
  type: duckdb
  mirror: { objects: [Opportunity], every: 30s }
