"""Reading, cleaning, tokenising and splitting corpora."""
