"""Timings, each beside its baseline from the same run. docs/performance.md has the current figures."""
