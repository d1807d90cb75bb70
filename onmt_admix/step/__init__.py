"""Training steps: from a plan to gradients. They know nothing of any one method."""
