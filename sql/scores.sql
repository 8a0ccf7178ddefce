-- Every message beside its scores. An excluded message has null scores, even where its text was
-- scored for another message.
SELECT m.day, m.message_id, m.status, m.labels, m.text, m.text_id,
       l.* EXCLUDE (day, text_id), s.* EXCLUDE (day, text_id)
FROM (SELECT *, CASE WHEN status IN ('ok', 'truncated', 'acted') THEN text_id END AS scored_id FROM messages) AS m
LEFT JOIN lexicon_scores AS l ON l.day = m.day AND l.text_id = m.scored_id
LEFT JOIN style_scores AS s ON s.day = m.day AND s.text_id = m.scored_id
