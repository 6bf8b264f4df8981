-- Dtypes and shapes beyond the task's own: the rows that were tried on them, and that passed every try
WITH tries AS (
    SELECT
        subset,
        id,
        -- a case reads like float16[64, 8], int64[64]
        if(tried.kind = 'dtype', regexp_extract(tried."case", 'b?float16'), 'odd sizes') AS tried_on,
        bool_and(tried.passed) AS passed
    FROM (SELECT subset, id, unnest(coverage) AS tried FROM entries)
    GROUP BY 1, 2, 3
)
SELECT
    subset,
    coalesce(nullif(tried_on, ''), 'another dtype') AS tried_on,
    count(*) AS "rows",
    count(*) FILTER (passed) AS passed,
    round(count(*) FILTER (passed) / count(*), 4) AS share_passed
FROM tries
GROUP BY 1, 2
ORDER BY 1, 2;
