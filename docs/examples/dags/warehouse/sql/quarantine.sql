CREATE OR REPLACE TABLE quarantine.fact_orders AS
SELECT * FROM marts.orders;
