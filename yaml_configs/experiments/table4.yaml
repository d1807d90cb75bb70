# The paper's Table 4: with back-translation. It needs --monolingual, text in the target language.
splits: [valid, test]
# Undoes the recipe that `prepare own` writes.
base: {admix_lambda: 10, admix_mixed_ce: false, admix_ramp: 0, admix_bidirectional_steps: 0}
systems:
  Transformer:
    method: [no_augment]
    published: {iwslt14-deen de-en: 34.43}
  Transformer + BT:
    method: [no_augment]
    backtranslate: true
    published: {iwslt14-deen de-en: 35.70}
  AdMix:
    method: &admix [admix_replace, admix_swap, admix_drop]
    published: {iwslt14-deen de-en: 37.10}
  AdMix + BT:
    method: *admix
    backtranslate: true
    published: {iwslt14-deen de-en: 37.46}
