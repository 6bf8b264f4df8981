-- The 30 commonest operators
SELECT operator, count(*) AS "rows", count(DISTINCT task_id) AS unique_tasks
FROM (SELECT task_id, unnest(list_distinct(operators)) AS operator FROM entries)
GROUP BY 1
ORDER BY 2 DESC, 1
LIMIT 30;
