-- Measured speedups, for each device and baseline
SELECT
    subset,
    device,
    baseline,
    ported,
    count(*) AS "rows",
    count(*) FILTER (speedup_low > 1) AS faster, -- its whole interval is above 1
    round(count(*) FILTER (speedup_low > 1) / count(*), 4) AS share_faster,
    count(*) FILTER (launch_bound) AS launch_bound,
    round(min(speedup), 4) AS min,
    round(quantile_cont(speedup, 0.1), 4) AS p10,
    round(median(speedup), 4) AS median,
    round(avg(speedup ORDER BY speedup), 4) AS mean, -- a fixed order gives the same digits every time
    round(exp(avg(ln(speedup) ORDER BY speedup)), 4) AS geometric_mean,
    round(quantile_cont(speedup, 0.9), 4) AS p90,
    round(max(speedup), 4) AS max
FROM entries
WHERE status = 'verified'
GROUP BY 1, 2, 3, 4
ORDER BY 1, 2, 3, 4;
