"""One module for each value of `--format`, each with `render(experiments, detail) -> str`."""
