-- Claimed speedups against measured ones; a source may have used another device or baseline
SELECT
    subset,
    device,
    baseline,
    ported,
    count(*) AS "rows",
    count(*) FILTER (claimed_speedup > 1) AS claimed_faster,
    count(*) FILTER (claimed_speedup > 1 AND speedup_low > 1) AS confirmed_faster,
    count(*) FILTER (claimed_speedup > speedup_high) AS above_interval,
    count(*) FILTER (claimed_speedup BETWEEN speedup_low AND speedup_high) AS within_interval,
    count(*) FILTER (claimed_speedup < speedup_low) AS below_interval,
    round(median(claimed_speedup), 4) AS median_claimed,
    round(median(speedup), 4) AS median_measured
FROM entries
WHERE status = 'verified' AND claimed_speedup IS NOT NULL
GROUP BY 1, 2, 3, 4
ORDER BY 1, 2, 3, 4;
