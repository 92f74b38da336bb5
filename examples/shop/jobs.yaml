jobs:
  shop:
    load: sales.csv
    tables:
      - {into: line, key: row_id, delete_missing: true}
      - {into: orders, key: order_id, distinct: first, delete_missing: true}
      - {into: customer, key: customer_id, distinct: last}
