# Which kind of system suits a corpus's size. Run it once for each size, with --corpus.
splits: [valid, test]
systems:
  baseline: {method: [no_augment], dropout: [0.2]}
  AdMix: {method: [admix_replace, admix_swap, admix_drop]}
  phrase-based: {method: [smt]}
