INSERT INTO finance.market_revenue
SELECT day, market, sum(order_total * rate)
FROM analytics.fact_orders
JOIN finance.exchange_rates USING (day, currency)
WHERE market = '{{ params.market }}' AND day = '{{ ds }}'
GROUP BY day, market;
