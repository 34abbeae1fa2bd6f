"""A run: what it holds, how it is computed, and its file."""
