# Which kind of system suits a corpus. Each gets the run length that `prepare own` planned.
splits: [valid, test]
systems:
  baseline: {preset: baseline, dropout: [0.2]}
  AdMix: {preset: paper}
  recipe: {}
  phrase-based: {method: [smt]}
  combination: {combine: true}
