# The recipe of `prepare own`, beside other methods that get its 7,600 steps.
splits: [valid, test]
base:
  train_steps: 7600
  admix_lambda: 10
  admix_mixed_ce: false
  admix_ramp: 0
  admix_bidirectional_steps: 0
systems:
  R-Drop: {method: [rdrop]}
  recipe:
    method: &admix [admix_replace, admix_swap, admix_drop]
    seeds: [1, 2, 3]
    admix_lambda: 20
    admix_mixed_ce: true
    admix_ramp: 0.4
    admix_bidirectional_steps: 3800
  AdMix: {method: *admix}
  baseline: {method: [no_augment], dropout: [0.2]}
  phrase-based: {method: [smt]}
