"""Conformance checks for plugin authors, as a function and as pytest cases."""

from featqual.testing.outcomes import Finding
from featqual.testing.runner import check, parametrize_with_checks

__all__ = ["Finding", "check", "parametrize_with_checks"]
