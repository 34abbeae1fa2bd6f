"""The story that starts from nothing: ten slides, each with one idea, its picture and one thing to try."""
