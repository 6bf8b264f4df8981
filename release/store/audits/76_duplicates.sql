-- Duplicates of the kinds that the recipe looks for, by the subset of their original
SELECT
    duplicate.subset,
    duplicate.duplicate_kind,
    original.subset AS original_in,
    count(*) AS "rows",
    count(*) FILTER (duplicate.status = 'rejected') AS rejected
FROM entries AS duplicate
LEFT JOIN entries AS original ON original.id = duplicate.duplicate_of
WHERE duplicate.duplicate_kind IS NOT NULL
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3;
