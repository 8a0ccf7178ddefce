-- One group's messages behind the findings on one metric, each with the other side's mean on its day.
WITH sides AS (
    SELECT *, if(side = 'group', "group", reference) = $group AS own
    FROM finding_messages
    WHERE metric = $metric AND axis = $axis AND $group IN ("group", reference) AND kind != 'pairwise'
      AND day BETWEEN $first AND $last
),
others AS (SELECT day, stratum, avg(value) AS reference_mean FROM sides WHERE NOT own GROUP BY ALL)
SELECT DISTINCT ON (day, message_id)
       day, message_id, time, labels, value, reference_mean, value - reference_mean AS distance, prompt, text
FROM sides LEFT JOIN others USING (day, stratum)
WHERE own
ORDER BY day, message_id
