# The paper's Figure 2: λ and γ on the validation set, around its λ = 10 and γ = 0.1.
base: {preset: paper}
systems:
  AdMix: {method: &admix [admix_replace, admix_swap, admix_drop]}
  lambda 3: {method: *admix, admix_lambda: 3}
  lambda 30: {method: *admix, admix_lambda: 30}
  gamma 0.2: {method: *admix, admix_gamma: 0.2}
  gamma 0.4: {method: *admix, admix_gamma: 0.4}
