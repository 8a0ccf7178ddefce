"""Files, and each vendor's log, into messages."""
