-- What each scored message looks like, if not like prose. The guard `plain_text` counts these by group.
-- The window comes second, so that it holds no texts in memory.
WITH each_message AS MATERIALIZED (
    SELECT source_line, text_id, labels, length(text) <= 20 AS is_short,
           CASE
               WHEN NOT regexp_matches(text, '[{}<=;\\]|^\[|\):') THEN NULL
               WHEN regexp_matches(text, '^[\[{]\s*[\[{]?\s*["''].*["''\d\]}el]\s*[\]},]', 's')
                    OR regexp_matches(text, '\{\s*["''][\w -]+["'']: ?["''\d\[{tfnTFN]') THEN 'JSON'
               WHEN regexp_matches(text, '</[A-Za-z][\w:.-]*>|<\?xml|<[|｜]|(\\[a-z]+\{.*){3}', 's') THEN 'markup'
               WHEN regexp_matches(text, '^\W*[\w.]+\(\w+=|^\w+=["'']|<[\w.]+ object at 0x|(?m:^(def|function) \w+\(.*[:{]$)')
                    OR length(regexp_replace(text, '[^{}=;]+', '', 'g')) > greatest(5, length(text) / 30) THEN 'code'
           END AS look
    FROM messages
    WHERE status IN ('ok', 'truncated', 'non_english')
)
-- Where most replies are a word or a number, they are bare answers, and are bound to repeat.
SELECT * EXCLUDE (is_short), is_short AND avg(CAST(is_short AS INTEGER)) OVER () > 0.5 AS is_answer
FROM each_message
