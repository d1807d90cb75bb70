"""`onmt_admix build`: from a user's files to the best translator that they allow."""
