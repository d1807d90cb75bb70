# The paper's Table 3: validation BLEU with 0 to 3 words per sentence replaced by neighbours.
# It shares its training runs with table1.yaml.
robustness: true
base: {preset: paper}
systems:
  Transformer: {method: [no_augment]}
  Swap: {method: [word_swap]}
  WordDrop: {method: [word_drop]}
  SwitchOut: {method: [switch_out]}
  SeqMix: {method: [seqmix]}
  AdMix: {method: [admix_replace, admix_swap, admix_drop]}
