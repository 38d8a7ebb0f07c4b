CREATE OR REPLACE TABLE marts.orders AS
SELECT * FROM staging.orders
JOIN marts.priced_lines USING (order_id)
JOIN marts.net_payments USING (order_id);
