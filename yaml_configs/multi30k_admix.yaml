# AdMix on Multi30k English to German, in the setting of Wu et al. 2021 (Revisit-MMT).
# deen_admix.yaml explains the options.
#
#   onmt_admix prepare multi30k
#   onmt_train -config yaml_configs/multi30k_admix.yaml
#
# Paths are relative to the working directory.

data:
  train:
    path_src: data/multi30k/train.en
    path_tgt: data/multi30k/train.de
  valid:
    path_src: data/multi30k/valid.en
    path_tgt: data/multi30k/valid.de
save_data: runs/multi30k/samples
src_vocab: data/multi30k/vocab.shared
tgt_vocab: data/multi30k/vocab.shared
share_vocab: true
src_vocab_size: 100000
tgt_vocab_size: 100000

transforms: [onmt_tokenize, filtertoolong, admix_replace, admix_swap, admix_drop]
admix_gamma: 0.1
admix_alpha: 1.0
admix_beta: 1.0
admix_lambda: 10.0

src_subword_type: bpe
src_subword_model: data/multi30k/bpe.shared
src_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
tgt_subword_type: bpe
tgt_subword_model: data/multi30k/bpe.shared
tgt_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
src_seq_length: 256
tgt_seq_length: 256

encoder_type: transformer
decoder_type: transformer
enc_layers: 4
dec_layers: 4
hidden_size: 128
word_vec_size: 128
transformer_ff: 256
heads: 4
position_encoding: true
self_attn_type: scaled-dot
share_embeddings: true
share_decoder_embeddings: true
param_init: 0
param_init_glorot: true
admix_normal_embeddings: true

dropout: [0.3]
admix_inner_dropout: false
attention_dropout: [0.0]
label_smoothing: 0.1

# A peak rate of 0.005.
optim: adam
adam_beta1: 0.9
adam_beta2: 0.98
decay_method: noam
learning_rate: 2.52982
warmup_steps: 2000
max_grad_norm: 0

batch_type: tokens
normalization: tokens
batch_size: 4096
accum_count: [2]
valid_batch_size: 2048

train_steps: 8000
valid_steps: 500
report_every: 100
save_model: runs/multi30k/model
save_checkpoint_steps: 50
keep_checkpoint: 10
seed: 1

# One GPU. For two, with the same tokens per update: world_size: 2, gpu_ranks: [0, 1] and
# accum_count: [1]. Without a GPU, use the train.yaml that prepare wrote beside the corpus.
world_size: 1
gpu_ranks: [0]
