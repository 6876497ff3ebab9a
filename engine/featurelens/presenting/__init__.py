"""A run in words, tables and charts, the same in the window, on the command line and in exports."""
