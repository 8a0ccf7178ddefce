-- How many replies of each group lost each kind of thing in cleaning.
WITH replies AS (
    SELECT {axis} AS axis, {group} AS "group", {stratum} AS stratum, cut, count(*) AS replies
    FROM messages
    WHERE "group" <> '' AND status NOT IN ('repeat', 'unlabelled', 'malformed', 'error')
    GROUP BY ALL
),
kinds AS (SELECT axis, "group", stratum, replies, unnest(string_split(cut, ',')) AS kind FROM replies),
totals AS (SELECT axis, "group", stratum, sum(replies) AS total FROM replies GROUP BY ALL)
-- A group that lost nothing of a kind gets a 0, since that is the comparison.
SELECT axis, "group", stratum, kind,
       CAST(coalesce(sum(replies), 0) AS BIGINT) AS messages, CAST(any_value(total) AS BIGINT) AS total
FROM totals CROSS JOIN (SELECT DISTINCT kind FROM kinds)
LEFT JOIN kinds USING (axis, "group", stratum, kind)
GROUP BY ALL
ORDER BY ALL
