"""The one gate that all frames pass: those of a plugin, of `wrap`, of `precomputed` and of `score`."""
