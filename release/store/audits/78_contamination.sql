-- Rows whose task is, or resembles, a task of one of the recipe's benchmarks
SELECT
    subset,
    count(*) AS contaminated_rows,
    count(DISTINCT task_id) AS unique_tasks,
    count(*) FILTER (withheld) AS withheld,
    count(*) FILTER (split != 'rejected') AS not_rejected
FROM entries
WHERE list_contains([finding.code FOR finding IN findings], 'contaminated')
GROUP BY 1
ORDER BY 1;
