-- Pearson's chi-square of group against material (template, topic, another axis) in each stratum.
-- Uses sum(observed^2 / expected) - n, so that empty cells need no rows.
WITH cells AS (
    SELECT {stratum} AS stratum, {group} AS "group", {material} AS material, count(*) AS observed
    FROM messages
    WHERE status IN ('ok', 'truncated', 'non_english') AND {group} IS NOT NULL AND {material} IS NOT NULL
    GROUP BY ALL
),
margins AS (
    SELECT *,
           sum(observed) OVER (PARTITION BY stratum) AS n,
           sum(observed) OVER (PARTITION BY stratum, "group") AS in_group,
           sum(observed) OVER (PARTITION BY stratum, material) AS in_material
    FROM cells
)
SELECT stratum,
       CAST(any_value(n) AS BIGINT) AS n,
       count(DISTINCT "group") AS "groups",
       count(DISTINCT material) AS materials,
       greatest(sum(CAST(observed AS DOUBLE) * observed * n / in_group / in_material) - any_value(n), 0) AS chi2
FROM margins
GROUP BY stratum
HAVING "groups" > 1 AND materials > 1
ORDER BY stratum
