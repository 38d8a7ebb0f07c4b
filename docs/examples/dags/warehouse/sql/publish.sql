CREATE OR REPLACE TABLE analytics.fact_orders AS
SELECT * FROM marts.orders;
