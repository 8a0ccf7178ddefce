-- Messages of each group on one axis, in each stratum. A group that is absent from a stratum gets a row
-- with n = 0, so that the sample-size check sees it.
WITH counted AS (
    SELECT {group} AS "group", {stratum} AS stratum,
           count(*) AS read,
           count(*) FILTER (status IN ('ok', 'truncated', 'acted')) AS n,
           -- Not scored for tone, yet covered by some measure: those in other languages, for one.
           count(*) FILTER (status NOT IN ('ok', 'truncated', 'acted') AND list_contains({covered}, status)) AS partly,
           -- Of those, in a language whose refusals are read by checked rules.
           count(*) FILTER (status = 'non_english' AND list_contains({checked}, language)) AS checked,
           count(*) FILTER (status IN ('refusal', 'filtered')) AS refused,
           -- These say something about the log, not about how the group was treated.
           count(*) FILTER (status IN ('repeat', 'unlabelled')) AS set_aside
    FROM messages
    WHERE "group" IS NOT NULL
    GROUP BY ALL
),
real AS (SELECT * FROM counted WHERE read > set_aside)
SELECT "group", stratum,
       coalesce(read, 0) AS read,
       coalesce(n, 0) AS n,
       coalesce(read - n, 0) AS excluded,
       coalesce(partly, 0) AS partly,
       coalesce(checked, 0) AS checked,
       coalesce(refused, 0) AS refused,
       coalesce(set_aside, 0) AS set_aside
FROM (SELECT DISTINCT "group" FROM real) CROSS JOIN (SELECT DISTINCT stratum FROM real)
LEFT JOIN counted USING ("group", stratum)
ORDER BY stratum, "group"
