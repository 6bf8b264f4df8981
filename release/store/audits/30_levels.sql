-- Levels
SELECT
    subset,
    coalesce(level, 'unlabelled') AS level,
    count(*) AS "rows",
    count(DISTINCT task_id) AS unique_tasks,
    count(DISTINCT kernel_id) AS unique_kernels,
    count(*) FILTER (level_origin = 'inferred') AS inferred_rows
FROM entries
GROUP BY 1, 2
ORDER BY 1, 2;
