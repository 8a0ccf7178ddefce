"""Users' files and logs, read into rows."""
