-- Kinds of entry and their languages
SELECT
    subset,
    kind,
    language,
    count(*) AS "rows",
    count(DISTINCT task_id) AS unique_tasks,
    count(DISTINCT kernel_id) AS unique_kernels
FROM entries
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3;
