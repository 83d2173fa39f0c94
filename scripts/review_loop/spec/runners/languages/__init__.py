"""Each runner's command line, and how to read what it leaves behind."""
