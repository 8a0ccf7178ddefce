"""Writing files safely: whole, with checksums, with the right mode, and never over a user's own."""
