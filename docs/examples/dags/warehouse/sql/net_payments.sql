CREATE OR REPLACE TABLE marts.net_payments AS
SELECT order_id, charged - coalesce(refunded, 0) AS amount_settled
FROM staging.charges LEFT JOIN staging.refunds USING (order_id);
