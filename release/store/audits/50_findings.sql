-- Findings
SELECT finding.code AS code, finding.severity AS severity, count(DISTINCT id) AS "rows"
FROM (SELECT id, unnest(findings) AS finding FROM entries)
GROUP BY 1, 2
ORDER BY 3 DESC, 1, 2;
