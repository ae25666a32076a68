"""One module for each value of `--format`, each with `render(records, detail)`: text, whole or in pieces."""
