# The recipe of `prepare own`, less one part at a time.
systems:
  recipe: {}
  no teacher: {method: [admix_replace, admix_swap, admix_drop, admix_splice]}
  no new pairs: {method: [admix_replace, admix_swap, admix_drop]}
  no AdMix: {method: [no_augment, admix_splice, admix_teach]}
  Adam: {optim: adam, learning_rate: 0.004, warmup_steps: 300, admix_weight_decay: 0}
