"""The published corpora, and how each is fetched and tokenised."""
