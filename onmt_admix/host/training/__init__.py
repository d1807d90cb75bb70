"""The trainer for configs that name a method."""
