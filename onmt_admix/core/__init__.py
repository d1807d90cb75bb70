"""The mathematics: noise, plans, divergences, data order and batching."""
