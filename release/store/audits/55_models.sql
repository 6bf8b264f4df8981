-- Models: unbiased pass@k and KernelBench's fast_p, over the samples that were judged
WITH draws AS (
    SELECT
        id, model, task_id, sample, kernel_id, device, ported, baseline,
        coalesce(level, 'unlabelled') AS level,
        CASE
            WHEN own.status = 'rejected' OR list_has_any(
                [finding.code FOR finding IN findings IF finding.severity = 'error'], ['no_kernel', 'overruled']
            ) THEN false
            WHEN own.status IN ('verified', 'emulated') THEN true
        END AS passed,
        if(passed, own.speedup, NULL) AS measured
    -- by its verdict, since a right kernel can be rejected as a duplicate
    FROM (SELECT *, [verdict FOR verdict IN verdicts IF verdict.device = device][1] AS own FROM entries)
    WHERE model IS NOT NULL AND kind = 'kernel'
    -- a draw that two sources ship counts once
    QUALIFY sample IS NULL
        OR row_number() OVER (PARTITION BY model, task_id, sample, kernel_id ORDER BY passed IS NULL, id) = 1
),
scopes AS (FROM draws UNION ALL SELECT * REPLACE (NULL AS level) FROM draws),
tasks AS (
    SELECT model, level, count(passed) AS n, count(*) FILTER (NOT passed) AS wrong
    FROM scopes GROUP BY model, level, task_id HAVING n > 0
),
chances AS (
    -- for each k, 1 - C(wrong, k) / C(n, k): that k of the task's n samples are not all wrong
    SELECT *, [
        1 - list_product([greatest(wrong - i, 0) / greatest(n - i, 1) FOR i IN range(k)])
        FOR k IN range(1, 11)
    ] AS pass
    FROM tasks
),
by_task AS (
    SELECT
        model, level, count(*) AS tasks,
        round(avg(pass[1] ORDER BY n, wrong), 4) AS pass_at_1,
        if(min(n) >= 2, round(avg(pass[2] ORDER BY n, wrong), 4), NULL) AS pass_at_2,
        if(min(n) >= 5, round(avg(pass[5] ORDER BY n, wrong), 4), NULL) AS pass_at_5,
        if(min(n) >= 10, round(avg(pass[10] ORDER BY n, wrong), 4), NULL) AS pass_at_10
    FROM chances GROUP BY 1, 2
),
by_sample AS (
    SELECT
        model, level,
        count(passed) AS samples,
        count(*) - count(passed) AS not_judged,
        count(*) FILTER (passed) AS correct,
        count(measured) AS timed,
        count(DISTINCT (scopes.device, ported)) FILTER (measured > 0) > 1
            OR count(DISTINCT scopes.baseline) > 1 AS is_mixed,
        if(is_mixed, '(mixed)', min(scopes.device) FILTER (measured > 0)) AS device,
        if(is_mixed, '(mixed)', min(scopes.baseline)) AS baseline,
        if(timed = correct AND NOT is_mixed, nullif(samples, 0), NULL) AS comparable,
        round(correct / nullif(samples, 0), 4) AS fast_0,
        round(count(*) FILTER (measured > 0.5) / comparable, 4) AS fast_0_5,
        round(count(*) FILTER (measured > 0.8) / comparable, 4) AS fast_0_8,
        round(count(*) FILTER (measured > 1) / comparable, 4) AS fast_1,
        round(count(*) FILTER (measured > 1.5) / comparable, 4) AS fast_1_5,
        round(count(*) FILTER (measured > 2) / comparable, 4) AS fast_2
    FROM scopes GROUP BY 1, 2
)
SELECT
    s.model, coalesce(s.level, '(all)') AS level, coalesce(tasks, 0) AS tasks, samples, not_judged, correct, timed,
    pass_at_1, pass_at_2, pass_at_5, pass_at_10,
    fast_0, fast_0_5, fast_0_8, fast_1, fast_1_5, fast_2, device, baseline
FROM by_sample AS s
LEFT JOIN by_task AS t ON s.model = t.model AND s.level IS NOT DISTINCT FROM t.level
ORDER BY s.model, length(s.level) NULLS LAST, s.level;
