"""What each plot shows, prepared once for both the screen and the exported file."""
