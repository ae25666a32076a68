"""Forced alignment from a flat start: frames and spelt words in, each symbol's frames out.

A symbol is a letter, a token or a phone. This package knows nothing of text, files or corpora.
"""
