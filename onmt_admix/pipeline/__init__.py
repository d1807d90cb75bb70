"""The stages from a corpus to a scored model, and the commands' logic that runs them."""
