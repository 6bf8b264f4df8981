-- Rows of which only the ids and the reason are published
SELECT subset, finding.code AS reason, count(DISTINCT id) AS "rows"
FROM (SELECT subset, id, unnest(findings) AS finding FROM entries WHERE withheld)
GROUP BY 1, 2
ORDER BY 1, 2;
