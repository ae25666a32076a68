"""What a run found, as plain data, and its HDF5 file."""

from featqual.record.results import Record

__all__ = ["Record"]
