# All of Multi30k, English to German. The dropouts are guesses until multi30k-tuning.yaml has run.
corpus: data/multi30k
config: yaml_configs/multi30k_admix.yaml
average: 10
base: {batch_size: 8192, accum_count: [1], valid_steps: 2000}
translate: {batch_size: 16384}
splits: [valid, test]
seeds: [1, 2, 3]
systems:
  baseline: {preset: baseline, published: {multi30k en-de: 41.02}}
  AdMix: {preset: paper, dropout: [0.2]}
  recipe:
    preset: recipe
    method: [admix_replace, admix_swap, admix_drop, admix_splice]
    dropout: [0.2]
    optim: muon
    admix_weight_decay: 0.1
    decay_method: linear
    learning_rate: 0.006
    warmup_steps: 300
