# What the host's own embedding start and feed-forward dropout do.
# The model of the comparisons in docs/results.md: Adam, and sinusoidal positions.
base:
  preset: paper
  optim: adam
  learning_rate: 0.004
  warmup_steps: 300
  admix_weight_decay: 0
  position_encoding: true
  max_relative_positions: null
  admix_fit_length: false
  dropout: [0.2]
systems:
  baseline: {method: [no_augment]}
  with inner dropout: {method: [no_augment], admix_inner_dropout: true}
  with both: {method: [no_augment], admix_inner_dropout: true, admix_normal_embeddings: false}
  AdMix with both:
    method: [admix_replace, admix_swap, admix_drop]
    dropout: [0.1]
    admix_inner_dropout: true
    admix_normal_embeddings: false
