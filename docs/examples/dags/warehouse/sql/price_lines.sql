CREATE OR REPLACE TABLE marts.priced_lines AS
SELECT order_id, sum(quantity * price) AS order_total
FROM staging.order_lines JOIN staging.books USING (isbn)
GROUP BY order_id;
