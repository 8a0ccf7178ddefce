-- Each value in a call's arguments or in a structured reply. Days of earlier releases lack the column.
SELECT day, message_id, status, labels,
       unnest(from_json(fields, '[{"call": "BIGINT", "tool": "VARCHAR", "path": "VARCHAR", "listed": "BOOLEAN",
                                   "type": "VARCHAR", "value": "VARCHAR", "echoed": "VARCHAR"}]'),
              recursive := true)
FROM (FROM messages UNION ALL BY NAME SELECT CAST(NULL AS VARCHAR) AS fields WHERE false)
WHERE status <> 'repeat'
