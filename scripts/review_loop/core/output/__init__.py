"""Output. A command builds a `Report`, and `terminal.print_report` prints it as text, Markdown or JSON."""
