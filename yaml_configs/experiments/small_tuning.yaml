# Dropout for the baseline and for AdMix, on the corpus of docs/results.md. Validation only.
scoring: {tokenized: true, lowercase: true}
systems:
  baseline 0.1: {method: [no_augment], dropout: [0.1]}
  admix 0.1: {dropout: [0.1]}
  baseline 0.2: {method: [no_augment], dropout: [0.2]}
  baseline 0.3: {method: [no_augment], dropout: [0.3]}
