-- Questions and answers by level, for each source, kind and library
SELECT
    subset,
    part.by AS "by",
    coalesce(part.value, '(not stated)') AS value,
    count(*) AS "rows",
    count(*) FILTER (level = 'L1') AS L1,
    count(*) FILTER (level = 'L2') AS L2,
    count(*) FILTER (level = 'L3') AS L3
FROM (
    SELECT subset, level, unnest([
        {'by': 'source', 'value': source},
        {'by': 'kind', 'value': qa_kind},
        {'by': 'library', 'value': grounding.library}
    ]) AS part
    FROM entries
    WHERE kind = 'qa'
)
GROUP BY 1, 2, 3
ORDER BY 1, 2, 3;
