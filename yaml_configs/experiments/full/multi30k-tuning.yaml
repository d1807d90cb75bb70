# Dropout and length on all of Multi30k, by validation BLEU. Its winners go into multi30k-ende.yaml.
#
#   onmt_admix prepare multi30k
#   onmt_admix experiment yaml_configs/experiments/full/multi30k-tuning.yaml --gpus 0 0 0 0
corpus: data/multi30k
config: yaml_configs/multi30k_admix.yaml
average: 10
base: {batch_size: 8192, accum_count: [1], valid_steps: 2000}
translate: {batch_size: 16384}
systems:
  baseline: {preset: baseline}
  AdMix 0.2: {preset: paper, dropout: [0.2]}
  AdMix 0.1: {preset: paper, dropout: [0.1]}
  AdMix 0.2 long: {preset: paper, dropout: [0.2], train_steps: 12000}
  recipe 0.2: &recipe
    preset: recipe
    method: [admix_replace, admix_swap, admix_drop, admix_splice]
    dropout: [0.2]
    optim: muon
    admix_weight_decay: 0.1
    decay_method: linear
    learning_rate: 0.006
    warmup_steps: 300
  recipe wide:
    {<<: *recipe, dropout: [0.3], hidden_size: 256, word_vec_size: 256, transformer_ff: 512,
     learning_rate: 0.004, train_steps: 6000}
