-- Verdicts, for each device that a kernel ran on and each target that it was only compiled for
SELECT verdict.device, verdict.platform, verdict.status, verdict.ported, count(*) AS "rows"
FROM (SELECT unnest(verdicts) AS verdict FROM entries)
GROUP BY 1, 2, 3, 4
ORDER BY 2, 1, 3, 4;
