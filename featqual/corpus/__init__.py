"""From a name or path to one table of instances: find the corpus, read it, check its audio, and sample it."""
