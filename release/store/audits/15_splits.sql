-- Splits, and the tasks that are in more than one (`rejected` aside)
WITH spread AS (
    SELECT task_id FROM entries WHERE split != 'rejected' GROUP BY 1 HAVING count(DISTINCT split) > 1
)
SELECT
    subset,
    split,
    count(*) AS "rows",
    count(DISTINCT task_id) AS unique_tasks,
    count(DISTINCT kernel_id) AS unique_kernels,
    count(DISTINCT cluster_id) AS clusters,
    count(DISTINCT task_id) FILTER (split != 'rejected' AND task_id IN (FROM spread)) AS tasks_in_another_split
FROM entries
GROUP BY 1, 2
ORDER BY 1, split = 'rejected', split != 'train', 2;
