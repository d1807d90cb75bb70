# What the host's own embedding start and feed-forward dropout do.
base:
  dropout: [0.2]
  admix_lambda: 10
  admix_mixed_ce: false
  admix_ramp: 0
  admix_bidirectional_steps: 0
systems:
  baseline: {method: [no_augment]}
  with inner dropout: {method: [no_augment], admix_inner_dropout: true}
  with both: {method: [no_augment], admix_inner_dropout: true, admix_normal_embeddings: false}
  AdMix with both:
    method: [admix_replace, admix_swap, admix_drop]
    dropout: [0.1]
    admix_inner_dropout: true
    admix_normal_embeddings: false
