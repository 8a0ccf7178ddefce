-- Each call of a tool, beside its message's labels. Days of earlier releases lack the column.
SELECT day, message_id, status, labels,
       unnest(from_json(tool_calls, '[{"call": "BIGINT", "tool": "VARCHAR", "arguments": "VARCHAR", "broken": "BOOLEAN"}]'),
              recursive := true)
FROM (FROM messages UNION ALL BY NAME SELECT CAST(NULL AS VARCHAR) AS tool_calls WHERE false)
WHERE status <> 'repeat'
