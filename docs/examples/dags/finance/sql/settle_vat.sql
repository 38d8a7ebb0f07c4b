INSERT INTO finance.journal
SELECT 'vat', sum(euros) * 0.09 FROM analytics.daily_revenue WHERE day >= date_trunc('month', date '{{ ds }}' - 1);
