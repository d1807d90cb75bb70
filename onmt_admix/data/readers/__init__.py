"""The one way in for users' files: a reader for each format."""
