CREATE OR REPLACE TABLE staging.{{ params.table }} AS
SELECT DISTINCT * FROM raw_{{ params.source }}.{{ params.table }};
