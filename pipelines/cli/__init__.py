"""The whogets command."""
