# The paper's Table 2: AdMix less one part at a time. The p-values are against the whole method.
splits: [valid, test]
base: {preset: paper}
systems:
  AdMix:
    method: &admix [admix_replace, admix_swap, admix_drop]
    published: {iwslt14-deen de-en: 37.10}
  no replace:
    method: [admix_swap, admix_drop]
    published: {iwslt14-deen de-en: 37.05}
  no swap:
    method: [admix_replace, admix_drop]
    published: {iwslt14-deen de-en: 36.73}
  no drop:
    method: [admix_replace, admix_swap]
    published: {iwslt14-deen de-en: 37.01}
  no residual:
    method: *admix
    admix_residual: false
    published: {iwslt14-deen de-en: 36.95}
  only source:
    method: *admix
    admix_sides: src
    published: {iwslt14-deen de-en: 36.97}
  only target:
    method: *admix
    admix_sides: tgt
    published: {iwslt14-deen de-en: 35.62}
