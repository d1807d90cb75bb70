# AdMix on the other training step, and attempts to improve on it.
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
  AdMix: {method: &admix [admix_replace, admix_swap, admix_drop], seeds: [1, 2, 3]}
  reference step fp32: {method: *admix, admix_step: reference, admix_precision: fp32}
  mixed cross-entropy: {method: *admix, admix_mixed_ce: true, seeds: [1, 2, 3]}
  both directions first: {method: *admix, admix_bidirectional_steps: 1900}
  mixed with lambda 20: {method: *admix, admix_mixed_ce: true, admix_lambda: 20}
  mixed with a ramp: {method: *admix, admix_mixed_ce: true, admix_ramp: 0.4}
