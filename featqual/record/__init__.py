"""What a run found, as plain data, and its HDF5 file."""
