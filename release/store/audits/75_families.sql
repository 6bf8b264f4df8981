-- Operator coverage by family
SELECT
    family,
    count(DISTINCT operator) AS operators,
    count(DISTINCT id) AS "rows",
    count(DISTINCT task_id) AS unique_tasks
FROM (SELECT id, task_id, unnest(operators) AS operator, unnest(operator_families) AS family FROM entries)
WHERE family IS NOT NULL
GROUP BY 1
ORDER BY 3 DESC, 1;
