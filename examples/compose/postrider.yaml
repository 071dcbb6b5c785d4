# docker-compose.yml sets the ${...} values, and takes the secrets from .env.
listen: { host: "${HUB_HOST}", port: "${HUB_PORT}" }
publicUrl: http://127.0.0.1:${HUB_PORT}
kafka: { brokers: "${KAFKA_BROKERS}" }
database: ${DATABASE_URL}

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

destinations:
  erp:
    type: outbound-message
    url: http://${LISTENER_ADDRESS}/
    auth: { type: basic, username: hub, password: "${LISTENER_SECRET}" }
    tls: false # The request stays on Compose's own network.
    object: Opportunity
    fields: [Name, Amount, OrderNumber__c]

rules:
  won:
    object: Opportunity
    on: becomes-true
    when: StageName = "Closed Won"
    send: [erp]
