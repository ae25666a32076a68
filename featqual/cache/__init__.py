"""Keys and entries of the cache, and the spool that holds features during a run."""
