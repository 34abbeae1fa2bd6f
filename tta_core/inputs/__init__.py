"""Reading what users bring: images and class lists."""
