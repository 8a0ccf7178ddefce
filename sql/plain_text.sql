-- For each group: how many of its messages do not look like prose, and how many are its commonest text.
-- Each row names the first such message. Reads `looks`, the result of looks.sql.
WITH labelled AS (
    SELECT {group} AS "group", {stratum} AS stratum, look, text_id, is_answer,
           {{'line': source_line, 'text_id': text_id}} AS place
    FROM looks
    WHERE "group" IS NOT NULL
),
odd AS (
    SELECT "group", stratum, min(look) FILTER (look = usual) AS kind, count(*) AS messages,
           min(place) FILTER (look = usual) AS place
    FROM (SELECT *, mode(look ORDER BY look) OVER (PARTITION BY "group", stratum) AS usual
          FROM labelled WHERE look IS NOT NULL)
    GROUP BY ALL
),
repeated AS (
    SELECT "group", stratum, 'one text' AS kind, count(*) AS messages, min(place) AS place
    FROM labelled
    WHERE NOT is_answer
    GROUP BY "group", stratum, text_id
    HAVING count(*) > 1
    QUALIFY row_number() OVER (PARTITION BY "group", stratum ORDER BY count(*) DESC, text_id) = 1
)
SELECT "group", stratum, kind, messages, total, place.text_id AS text_id, place.line AS source_line
FROM (FROM odd UNION ALL FROM repeated)
JOIN (SELECT "group", stratum, count(*) AS total FROM labelled GROUP BY ALL) USING ("group", stratum)
ORDER BY stratum, "group", kind
