# Every method at its published setting. The baseline and AdMix have their dropout from dropout.yaml.
splits: [valid, test]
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
  baseline: {method: [no_augment], dropout: [0.2], seeds: [1, 2, 3]}
  AdMix: {method: [admix_replace, admix_swap, admix_drop], seeds: [1, 2, 3]}
  R-Drop: {method: [rdrop], seeds: [1, 2, 3]}
  SimCut: {method: [simcut]}
  Cutoff: {method: [cutoff]}
  Swap: {method: [word_swap]}
  WordDrop: {method: [word_drop]}
  SwitchOut: {method: [switch_out]}
  SeqMix: {method: [seqmix]}
  Gaussian noise: {method: [gaussian_noise]}
