# Dropout for the baseline and for AdMix. docs/results.md has the corpus for this folder's grids.
# Undoes the recipe that `prepare own` writes.
base: {admix_lambda: 10, admix_mixed_ce: false, admix_ramp: 0, admix_bidirectional_steps: 0}
systems:
  baseline 0.2: {method: [no_augment], dropout: [0.2]}
  baseline 0.1: {method: [no_augment], dropout: [0.1]}
  baseline 0.3: {method: [no_augment], dropout: [0.3]}
  AdMix 0.1: {method: &admix [admix_replace, admix_swap, admix_drop], dropout: [0.1]}
  AdMix 0.2: {method: *admix, dropout: [0.2]}
  AdMix 0.03: {method: *admix, dropout: [0.03]}
