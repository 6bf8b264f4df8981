-- What the sources claim, against what was found
SELECT
    subset,
    status,
    count(*) AS "rows",
    count(*) FILTER (claimed_correct) AS claimed_correct,
    count(*) FILTER (NOT claimed_correct) AS claimed_wrong,
    count(*) FILTER (claimed_speedup > 1) AS claimed_faster
FROM entries
WHERE claimed_correct IS NOT NULL OR claimed_speedup IS NOT NULL
GROUP BY 1, 2
ORDER BY 1, 2;
