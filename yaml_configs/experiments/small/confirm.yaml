# The recipe of `prepare own` against the best published method, for a second corpus.
splits: [valid, test]
systems:
  R-Drop: {method: [rdrop], admix_ramp: 0, admix_bidirectional_steps: 0}
  recipe: {}
