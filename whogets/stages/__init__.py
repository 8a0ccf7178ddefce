"""One function for each asset."""
