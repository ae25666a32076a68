"""What only a corpus's audio can show."""
