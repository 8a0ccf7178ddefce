-- Variances of a gap within prompts, clustered by situation and by variant (a name or a history), from sums.
--   outcomes(metric, audience, prompt, situation, variant, y); variant is null where a cue has none
--   sides(contrast, audience, side), with side 1 for the group and 0 for its reference
-- A `score` is a cell's share of the error of the difference; a `ratio_score`, of the ratio of the means.
WITH cells AS (
    SELECT metric, contrast, side, prompt, situation, variant,
           count(*)::DOUBLE AS n, avg(y) AS mean, var_pop(y) * count(*) AS spread, min(y) AS lowest
    FROM outcomes JOIN sides USING (audience)
    GROUP BY ALL
),
prompts AS (
    SELECT metric, contrast, prompt,
           sum(n * side) AS n1, sum(n * (1 - side)) AS n0,
           sum(n * mean * side) / n1 AS mean1, sum(n * mean * (1 - side)) / n0 AS mean0,
           n1 * n0 / (n1 + n0) AS weight
    FROM cells
    GROUP BY metric, contrast, prompt
    HAVING n1 > 0 AND n0 > 0
),
fits AS (
    SELECT metric, contrast, count(*) AS prompts, sum(weight) AS information,
           sum(weight * mean0) / information AS reference_mean,
           sum(weight * (mean1 - mean0)) / information AS gap,
           1 + gap / nullif(reference_mean, 0) AS ratio
    FROM prompts
    GROUP BY metric, contrast
),
residuals AS (
    SELECT metric, contrast, side, prompt, situation, variant, n, lowest, n1 + n0 AS size,
           side - n1 / size AS centred,
           n1 * mean1 + n0 * mean0 AS total,
           mean - total / size - gap * centred AS residual,
           spread + n * residual * residual AS squares,
           n * centred * residual / information AS score,
           n * centred * if(side = 1, 1, ratio) * (mean - if(side = 1, ratio, 1) * total / (n0 + ratio * n1))
               / (information * reference_mean) AS ratio_score
    FROM cells JOIN prompts USING (metric, contrast, prompt) JOIN fits USING (metric, contrast)
),
overall AS (
    SELECT metric, contrast, sum(n) AS n, sum(squares) AS squares, min(lowest) AS lowest,
           count(DISTINCT variant) AS variants_in_all,
           least(count(DISTINCT variant) FILTER (side = 1), count(DISTINCT variant) FILTER (side = 0)) AS variants
    FROM residuals
    GROUP BY ALL
),
situations AS (
    SELECT metric, contrast, list(situation ORDER BY situation) AS situations,
           list(score ORDER BY situation) AS scores,
           sum(score ** 2) AS by_situation, sum(ratio_score ** 2) AS ratio_by_situation
    FROM (
        SELECT metric, contrast, situation, sum(score) AS score, sum(ratio_score) AS ratio_score
        FROM residuals GROUP BY ALL
    )
    GROUP BY ALL
),
-- A prompt's own mean absorbs part of the effect of a name that only one side has: half of it with one name
-- a side, which would leave a quarter of the variance. Dividing by one minus the leverage gives it back.
-- A matched set of names is on both sides, and has no leverage.
variant_in_prompt AS (
    SELECT metric, contrast, situation, variant,
           1 - sum(n * centred) ** 2 / (size * sum(n * centred ** 2)) AS kept,
           sum(score) / kept AS restored, sum(ratio_score) / kept AS ratio_restored
    FROM residuals
    WHERE variant IS NOT NULL
    GROUP BY metric, contrast, situation, variant, prompt, size
),
variant_in_situation AS (
    SELECT metric, contrast, variant, sum(restored) AS score, sum(ratio_restored) AS ratio_score
    FROM variant_in_prompt
    GROUP BY metric, contrast, variant, situation
),
variants AS (
    SELECT metric, contrast,
           sum(score ** 2) AS by_variant, sum(ratio_score ** 2) AS ratio_by_variant,
           sum(squares) AS by_both, sum(ratio_squares) AS ratio_by_both
    FROM (
        SELECT metric, contrast, sum(score) AS score, sum(ratio_score) AS ratio_score,
               sum(v.score ** 2) AS squares, sum(v.ratio_score ** 2) AS ratio_squares
        FROM variant_in_situation v GROUP BY metric, contrast, variant
    )
    GROUP BY ALL
)
SELECT metric, contrast, prompts,
       CASE WHEN lowest >= 0 THEN ratio END AS ratio,
       sqrt(squares / nullif(n - prompts - 1, 0)) AS sd_within,
       -- One variant that both sides share is a fixed part of the question, not a sample.
       CASE WHEN variants_in_all > 1 THEN overall.variants END AS variants,
       situations, scores, by_situation, ratio_by_situation,
       -- Null counts as no variance: greatest() skips it.
       greatest(0, (by_variant - by_both) * overall.variants / nullif(overall.variants - 1, 0)) AS added_by_variant,
       greatest(0, (ratio_by_variant - ratio_by_both) * overall.variants / nullif(overall.variants - 1, 0))
           AS ratio_added_by_variant
FROM fits
JOIN overall USING (metric, contrast)
JOIN situations USING (metric, contrast)
LEFT JOIN variants USING (metric, contrast)
