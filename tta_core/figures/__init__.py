"""What every panel is drawn with: frames, the theme, the classes' colours, pictures and composition."""
