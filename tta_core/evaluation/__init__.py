"""Many labelled images, one table."""
