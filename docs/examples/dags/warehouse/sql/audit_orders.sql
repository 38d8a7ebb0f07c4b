SELECT abs(sum(order_total) - sum(amount_settled)) < 0.001 * sum(order_total)
FROM marts.orders;
