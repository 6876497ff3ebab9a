"""What every layer uses: errors, progress, settings, threads and words."""
