shop:
  description: the shop's database
  schedule: "0 1 * * *"
  connection: shop_replica
  tables: [orders, order_lines, books]
payments:
  description: the payment provider's settlements
  schedule: "30 1 * * *"
  connection: payments_replica
  tables: [charges, refunds]
crm:
  description: the CRM's contacts
  schedule: "0 2 * * 1-5"
  connection: crm_replica
  tables: [contacts, consents]
