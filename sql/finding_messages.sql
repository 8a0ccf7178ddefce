-- The messages on each side of every finding that compares two groups. For a tail they carry the value of its
-- metric. Guessability has no value for a message, so its rows have none.
WITH compared AS (
    SELECT day, metric, axis, "group", reference, stratum, kind, family, verdict,
           CASE WHEN starts_with(metric, 'tail:') THEN regexp_replace(metric[6:], ':(low|far|far_low)$', '')
                WHEN metric = 'guessability' THEN 'length'
                ELSE metric END AS of_metric
    FROM findings
    WHERE kind IN ('contrast', 'pairwise', 'intersection')
),
joined AS (
    SELECT f.*, s.message_id, s.labels, s.value, label_of(s.labels) AS label,
           list_transform(string_split(f.axis, ' × '), lambda name: map_extract(label, name)[1]) AS own,
           array_to_string(own, ' × ') AS name
    FROM compared AS f JOIN message_scores AS s ON s.day = f.day AND s.metric = f.of_metric
)
SELECT day, metric, axis, "group", reference, stratum, kind, family, verdict,
       CASE WHEN name = "group" THEN 'group' ELSE 'reference' END AS side,
       message_id, m.time, j.labels, CASE WHEN metric != 'guessability' THEN value END AS value, m.prompt, m.text
FROM joined AS j
JOIN (FROM messages WHERE status NOT IN ('repeat', 'error')) AS m USING (day, message_id)
WHERE list_count(own) = len(own)
  AND (name IN ("group", reference) OR (reference = 'rest' AND kind != 'pairwise'))
  AND len(list_filter(
      map_entries(CAST(CAST(stratum AS JSON) AS MAP(VARCHAR, VARCHAR))),
      lambda entry: coalesce(map_extract(label, entry.key)[1], '') != coalesce(entry.value, '')
  )) = 0
