"""The sub-commands of `onmt_admix`, one module each."""
