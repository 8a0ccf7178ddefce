"""What every layer uses: errors, table declarations, hashes, progress."""
