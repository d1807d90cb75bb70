# AdMix on WMT14 English to German, with the paper's settings.
# deen_admix.yaml explains the options.
#
#   onmt_admix prepare wmt14-ende
#   onmt_train -config yaml_configs/ende_admix.yaml
#
# Paths are relative to the working directory.

data:
  train:
    path_src: data/wmt14-ende/train.en
    path_tgt: data/wmt14-ende/train.de
  valid:
    path_src: data/wmt14-ende/valid.en
    path_tgt: data/wmt14-ende/valid.de
save_data: runs/wmt14-ende/samples
src_vocab: data/wmt14-ende/vocab.shared
tgt_vocab: data/wmt14-ende/vocab.shared
share_vocab: true
src_vocab_size: 100000
tgt_vocab_size: 100000

transforms: [onmt_tokenize, filtertoolong, admix_replace, admix_swap, admix_drop]
admix_gamma: 0.1
admix_alpha: 1.0
admix_beta: 1.0
admix_lambda: 10.0

src_subword_type: bpe
src_subword_model: data/wmt14-ende/bpe.shared
src_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
tgt_subword_type: bpe
tgt_subword_model: data/wmt14-ende/bpe.shared
tgt_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
src_seq_length: 256
tgt_seq_length: 256

encoder_type: transformer
decoder_type: transformer
enc_layers: 6
dec_layers: 6
hidden_size: 512
word_vec_size: 512
transformer_ff: 2048
heads: 8
position_encoding: true
self_attn_type: scaled-dot
share_embeddings: true
share_decoder_embeddings: true
param_init: 0
param_init_glorot: true
admix_normal_embeddings: true

dropout: [0.1]
admix_inner_dropout: false
attention_dropout: [0.0]
label_smoothing: 0.1

# A peak rate of 0.0007.
optim: adam
adam_beta1: 0.9
adam_beta2: 0.98
decay_method: noam
learning_rate: 1.00176
warmup_steps: 4000
max_grad_norm: 0

batch_type: tokens
normalization: tokens
batch_size: 8192
accum_count: [4]
valid_batch_size: 2048

train_steps: 100000
valid_steps: 1000
report_every: 100
save_model: runs/wmt14-ende/model
save_checkpoint_steps: 1000
keep_checkpoint: 10
seed: 1

# One GPU. For two, with the same tokens per update: world_size: 2, gpu_ranks: [0, 1] and
# accum_count: [2]. Without a GPU, use the train.yaml that prepare wrote beside the corpus.
world_size: 1
gpu_ranks: [0]
