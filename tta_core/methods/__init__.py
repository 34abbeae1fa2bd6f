"""The methods. Tensors go in and a trace comes out; nothing here knows of runs, figures or the page."""
