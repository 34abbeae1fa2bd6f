"""The panels. Each is defined once, with its figure, table and caption, and the page and every export draw it."""
