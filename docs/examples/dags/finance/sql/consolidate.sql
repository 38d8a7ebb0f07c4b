INSERT INTO analytics.daily_revenue
SELECT day, sum(euros) FROM finance.market_revenue WHERE day = '{{ ds }}' GROUP BY day;
