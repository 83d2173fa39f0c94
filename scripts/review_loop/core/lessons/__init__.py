"""The lessons file, and whether the lines that each lesson is about are still there."""
