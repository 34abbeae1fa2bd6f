"""CLIP, tuned for many views of one photo."""
