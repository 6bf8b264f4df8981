-- Licences
SELECT subset, coalesce(license, '(not stated)') AS license, count(*) AS "rows"
FROM entries
GROUP BY 1, 2
ORDER BY 1, 2;
