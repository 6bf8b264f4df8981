-- Statuses, with verified rows that were ported from HIP to NVIDIA apart
SELECT
    coalesce(subset, '(all)') AS subset,
    count(*) FILTER (status = 'verified' AND NOT ported) AS verified_native,
    count(*) FILTER (status = 'verified' AND ported) AS verified_ported,
    count(*) FILTER (status = 'emulated') AS emulated,
    count(*) FILTER (status = 'compiled') AS compiled,
    count(*) FILTER (status = 'unchecked') AS unchecked,
    count(*) FILTER (status = 'rejected') AS rejected
FROM entries
GROUP BY ROLLUP (entries.subset)
ORDER BY grouping(entries.subset), 1;
