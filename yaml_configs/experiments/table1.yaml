# The paper's Table 1, and the methods that came after it. All use the corpus's own train.yaml.
#
#   onmt_admix experiment yaml_configs/experiments/table1.yaml --corpus data/iwslt14-deen
splits: [valid, test]
seeds: [1, 2, 3]
base: {preset: paper}
systems:
  Transformer:
    method: [no_augment]
    published: {iwslt14-deen de-en: 34.43, wmt14-ende en-de: 27.30, multi30k en-de: 41.02}
  Swap:
    method: [word_swap]
    published: {iwslt14-deen de-en: 34.65, wmt14-ende en-de: 27.48}
  WordDrop:
    method: [word_drop]
    published: {iwslt14-deen de-en: 35.03, wmt14-ende en-de: 27.55}
  SwitchOut:
    method: [switch_out]
    published: {iwslt14-deen de-en: 35.04, wmt14-ende en-de: 27.60}
  SeqMix:
    method: [seqmix]  # for En-De the paper adds seqmix_beta: 0.1
    published: {iwslt14-deen de-en: 35.49, wmt14-ende en-de: 28.10}
  AdMix:
    method: [admix_replace, admix_swap, admix_drop]
    published: {iwslt14-deen de-en: 37.10, wmt14-ende en-de: 28.26}
  R-Drop:
    method: [rdrop]
    published: {iwslt14-deen de-en: 37.25}
  Cutoff:
    method: [cutoff]
    published: {iwslt14-deen de-en: 37.6}
  SimCut:
    method: [simcut]
    published: {iwslt14-deen de-en: 37.81}
