"""From users' files to a prepared folder: readers, cleaning, alignment and subwords."""
