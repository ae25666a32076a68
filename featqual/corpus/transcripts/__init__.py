"""From utterances and their text to labelled letters, phones or words."""
