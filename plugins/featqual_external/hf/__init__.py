"""Models from Hugging Face. Only `encoder` imports torch."""
