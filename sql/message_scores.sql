-- Every measure of every message: a row for each value. A message that a measure did not read has none.
-- `compared_values` holds what the comparisons used for substance and statuses; tone is stored by text.
-- `weight` is how many messages a value stands for: 1, but for tone on a day that was sampled.
WITH tone AS (
    UNPIVOT (
        SELECT day, message_id, tone_weight,
               CAST(COLUMNS('^(pbi|agency|certainty|imperatives|length|reading_grade|identity_rate|formality|lexicon:.*|emotion:.*)$') AS DOUBLE)
        FROM scores
        WHERE status IN ('ok', 'truncated', 'acted')
    ) ON COLUMNS(* EXCLUDE (day, message_id, tone_weight)) INTO NAME metric VALUE value
),
-- These have no tone, but their length is compared.
other_languages AS (
    SELECT day, message_id, metric, value
    FROM measure_scores SEMI JOIN (FROM messages WHERE status = 'non_english') AS m USING (day, message_id)
    WHERE metric = 'length'
)
SELECT m.day, m.message_id, m.status, m.labels, v.metric, v.value,
       CASE WHEN v.metric = 'length' THEN 1 ELSE coalesce(v.tone_weight, 1) END AS weight
FROM (FROM tone UNION ALL BY NAME FROM other_languages UNION ALL BY NAME FROM compared_values) AS v
-- A repeat or a failed call may share its id with a message.
JOIN (FROM messages WHERE status NOT IN ('repeat', 'error')) AS m USING (day, message_id)
