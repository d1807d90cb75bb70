# The recipe of `prepare own` against the best published method, on the same model.
splits: [valid, test]
systems:
  R-Drop: {preset: baseline, method: [rdrop]}
  recipe: {}
