"""Projects, stages and the store: what runs, and when it must run again."""
