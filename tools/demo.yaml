# The demo's model. Paths are relative to the folder that tools/demo makes.
data:
  synthetic: {path_src: train.src, path_tgt: train.tgt, weight: 1}
  valid: {path_src: valid.src, path_tgt: valid.tgt}
transforms: [filtertoolong, admix_replace, admix_swap, admix_drop]
save_data: data
src_vocab: vocab.txt
share_vocab: true
save_model: model
seed: 1

encoder_type: transformer
decoder_type: transformer
layers: 2
hidden_size: 64
word_vec_size: 64
transformer_ff: 128
heads: 4
position_encoding: true
share_embeddings: true
share_decoder_embeddings: true
param_init: 0
param_init_glorot: true
dropout: [0.1]
attention_dropout: [0.0]
label_smoothing: 0.1

optim: adam
adam_beta2: 0.98
learning_rate: 0.005
decay_method: linear
warmup_steps: 100
train_steps: 800
batch_type: tokens
batch_size: 512
normalization: tokens
report_every: 100
valid_steps: 400
