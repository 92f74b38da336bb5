jobs:
  shop:
    load: ${SALES}
    tables:
      - {into: shop_customer, key: customer_id, distinct: last}
      - {into: shop_product, key: product_id, distinct: last}
      - {into: shop_order, key: order_id, distinct: last}
      - {into: shop_line, key: row_id}
