# Dropout for the baseline and for AdMix. docs/results.md has the corpus for this folder's grids.
systems:
  baseline 0.2: {method: [no_augment], dropout: [0.2]}
  baseline 0.1: {method: [no_augment], dropout: [0.1]}
  baseline 0.3: {method: [no_augment], dropout: [0.3]}
  AdMix 0.1: {method: &admix [admix_replace, admix_swap, admix_drop], dropout: [0.1]}
  AdMix 0.2: {method: *admix, dropout: [0.2]}
