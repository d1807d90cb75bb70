# Which kind of system suits a corpus. Each gets the run length that `prepare own` planned.
splits: [valid, test]
systems:
  baseline: {method: [no_augment], dropout: [0.2], admix_bidirectional_steps: 0}
  AdMix:
    method: [admix_replace, admix_swap, admix_drop]
    admix_lambda: 10
    admix_mixed_ce: false
    admix_ramp: 0
    admix_bidirectional_steps: 0
  recipe: {}
  phrase-based: {method: [smt]}
