"""A project's Parquet files, their manifests, and the warehouse over them."""
