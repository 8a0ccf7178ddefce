-- One stored table across all days. Files are listed by name, because a folder also holds superseded
-- ones, and unioned by name, because days scored with different lexicons have different columns.
SELECT CAST(parse_filename(parse_dirpath(filename)) AS DATE) AS day, * EXCLUDE (filename)
FROM read_parquet([{files}], union_by_name = true, filename = true, hive_partitioning = false)
