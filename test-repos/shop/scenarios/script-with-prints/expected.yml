about: A new script is full of prints.
