"""The one door to the languages: what a file is written in, its tokens, and its syntax tree."""
