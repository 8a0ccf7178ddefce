"""The kinds of measure that users declare. Each file gives the `scorer` for one key of the settings."""
