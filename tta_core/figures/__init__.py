"""Runs in, Plotly figures out. `panels` lists them, and `still` draws one at a given step and size."""
