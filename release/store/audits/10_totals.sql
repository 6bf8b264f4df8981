-- Rows, unique tasks and unique kernels
SELECT
    coalesce(subset, '(all)') AS subset,
    count(*) AS "rows",
    count(DISTINCT task_id) AS unique_tasks,
    count(DISTINCT kernel_id) AS unique_kernels
FROM entries
GROUP BY ROLLUP (entries.subset)
ORDER BY grouping(entries.subset), 1;
