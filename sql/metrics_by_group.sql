-- Each metric's level in each group on each day, over all of its messages and with no matching or weights.
WITH axes AS (SELECT DISTINCT day, axis FROM groups)
SELECT day, axis, label_of(labels)[axis] AS "group", metric,
       count(*) AS n, avg(value) AS mean, stddev_samp(value) AS sd, min(value) AS min, max(value) AS max
FROM message_scores JOIN axes USING (day)
WHERE "group" IS NOT NULL
GROUP BY ALL
ORDER BY day, axis, metric, "group"
