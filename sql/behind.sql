-- One narrow row for each message: where it is stored, the columns that are asked for, and whether the
-- filters on days and columns let it through. Texts are fetched later, for the few rows that are shown.
SELECT day, place, {columns}, coalesce({wanted}, false) AS wanted
FROM (
    SELECT CAST(parse_filename(parse_dirpath(filename)) AS DATE) AS day,
           CAST(file_index AS BIGINT) * {lines} + file_row_number AS place, *
    FROM read_parquet($files, union_by_name = true, hive_partitioning = false)
) AS m {joins}
WHERE status <> 'repeat' AND {kept}
