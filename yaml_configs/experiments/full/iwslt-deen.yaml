# The paper's De-En model, for equal steps, on a part of IWSLT14 from `prepare own --tokenized`.
# 8,000 steps are 50 epochs of 54,570 pairs.
splits: [valid, test]
base:
  enc_layers: 6
  dec_layers: 6
  hidden_size: 512
  word_vec_size: 512
  transformer_ff: 1024
  heads: 4
  position_encoding: true
  max_relative_positions: null
  dropout: [0.3]
  batch_size: 8192
  train_steps: 8000
  optim: adam
  admix_weight_decay: 0
  learning_rate: 0.0007
  warmup_steps: 1000
systems:
  baseline: {preset: baseline}
  AdMix: {preset: paper}
  recipe: {optim: muon, admix_weight_decay: 0.1, learning_rate: 0.002, dropout: [0.2]}
