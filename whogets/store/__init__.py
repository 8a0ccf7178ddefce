"""A project folder: Parquet rows under a DuckDB warehouse."""
