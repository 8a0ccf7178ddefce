-- Every message beside its scores. An excluded message has null scores, even where its text was scored for
-- another message, and one outside the tone sample has only its length. Weight means of tone by `tone_weight`.
WITH weighted AS (
    SELECT m.*, CASE WHEN status IN ('ok', 'truncated', 'acted') THEN coalesce(t.weight, 1) END AS tone_weight
    FROM messages AS m LEFT JOIN tone_sample AS t USING (day, message_id)
)
SELECT m.day, m.message_id, m.status, m.labels, m.text, m.text_id,
       l.* EXCLUDE (day, text_id) REPLACE (coalesce(CAST(w.value AS INTEGER), l.length) AS length),
       s.* EXCLUDE (day, text_id), m.tone_weight
FROM (
    SELECT *, CASE WHEN tone_weight > 0 THEN text_id END AS sampled_text,
           CASE WHEN tone_weight IS NOT NULL THEN message_id END AS scored_id
    FROM weighted
) AS m
LEFT JOIN lexicon_scores AS l ON l.day = m.day AND l.text_id = m.sampled_text
LEFT JOIN style_scores AS s ON s.day = m.day AND s.text_id = m.sampled_text
LEFT JOIN (FROM measure_scores WHERE metric = 'length') AS w ON w.day = m.day AND w.message_id = m.scored_id
