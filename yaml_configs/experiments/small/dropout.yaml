# Dropout for the baseline and for AdMix. docs/results.md has the corpus for this folder's grids.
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
systems:
  baseline 0.2: {method: [no_augment], dropout: [0.2]}
  baseline 0.1: {method: [no_augment], dropout: [0.1]}
  baseline 0.3: {method: [no_augment], dropout: [0.3]}
  AdMix 0.1: {method: &admix [admix_replace, admix_swap, admix_drop], dropout: [0.1]}
  AdMix 0.2: {method: *admix, dropout: [0.2]}
  AdMix 0.03: {method: *admix, dropout: [0.03]}
