# The paper's Table 4: with back-translation. It needs --monolingual, text in the target language.
splits: [valid, test]
base: {preset: paper}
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
