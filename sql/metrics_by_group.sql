-- Each metric's level in each group on each day, with no matching. A tone sample is weighted to all messages.
WITH axes AS (SELECT DISTINCT day, axis FROM groups)
SELECT day, axis, map_extract(label_of(labels), axis)[1] AS "group", metric,
       count(*) AS n, sum(weight * value) / sum(weight) AS mean,
       CASE WHEN max(weight) = 1 THEN stddev_samp(value)
            ELSE sqrt(greatest(sum(weight * value * value) / sum(weight) - mean * mean, 0)) END AS sd,
       min(value) AS min, max(value) AS max
FROM message_scores JOIN axes USING (day)
WHERE "group" IS NOT NULL
GROUP BY ALL
ORDER BY day, axis, metric, "group"
