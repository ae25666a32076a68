"""One module for each value of `--format`, each with `render(reports)`: text, whole or in pieces."""
