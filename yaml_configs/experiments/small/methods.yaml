# Every method at its published setting. The baseline and AdMix have their dropout from dropout.yaml.
splits: [valid, test]
# Undoes the recipe that `prepare own` writes.
base: {admix_lambda: 10, admix_mixed_ce: false, admix_ramp: 0, admix_bidirectional_steps: 0}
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
