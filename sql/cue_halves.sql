-- Each prompt's mean under each cue and group, whole and in independent parts.
--   outcomes(place, axis, cue, audience, prompt, situation, variant, y)
-- Answers to one variant stay together, and which variants go first changes from prompt to prompt.
WITH numbered AS (
    SELECT *, 4 * (row_number() OVER (cell ORDER BY hash(variant, prompt), place) - 1) // count(*) OVER cell AS quarter
    FROM outcomes
    WINDOW cell AS (PARTITION BY axis, cue, audience, prompt)
)
SELECT axis, cue, audience, prompt, any_value(situation) AS situation, count(*) AS n,
       avg(y) AS mean,
       avg(y) FILTER (quarter < 2) AS half_0,
       avg(y) FILTER (quarter >= 2) AS half_1,
       avg(y) FILTER (quarter = 0) AS quarter_0,
       avg(y) FILTER (quarter = 1) AS quarter_1,
       avg(y) FILTER (quarter = 2) AS quarter_2,
       avg(y) FILTER (quarter = 3) AS quarter_3,
       min(y) < max(y) AS varies
FROM numbered
GROUP BY axis, cue, audience, prompt
