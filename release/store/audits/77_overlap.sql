-- Tasks and kernels that two subsets share to the letter, whatever the recipe looks for
WITH held AS (
    SELECT DISTINCT subset, 'task' AS part, task_id AS hash FROM entries
    UNION ALL
    SELECT DISTINCT subset, 'kernel', kernel_id FROM entries
)
SELECT
    one.subset,
    other.subset AS other_subset,
    count(*) FILTER (part = 'task') AS shared_tasks,
    count(*) FILTER (part = 'kernel') AS shared_kernels
FROM held AS one
JOIN held AS other USING (part, hash)
WHERE one.subset < other.subset
GROUP BY 1, 2
ORDER BY 1, 2;
