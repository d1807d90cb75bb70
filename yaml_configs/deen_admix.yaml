# AdMix on IWSLT14 German to English, with the paper's settings.
#
#   onmt_admix prepare iwslt14-deen
#   onmt_train -config yaml_configs/deen_admix.yaml
#
# Paths are relative to the working directory.

# Tokenised, lower-case text. The corpus named `valid` validates; any other is trained on.
data:
  train:
    path_src: data/iwslt14-deen/train.de
    path_tgt: data/iwslt14-deen/train.en
  valid:
    path_src: data/iwslt14-deen/valid.de
    path_tgt: data/iwslt14-deen/valid.en

# prepare has built the vocabulary, so onmt_build_vocab is not needed. Only it reads save_data.
save_data: runs/iwslt14-deen/samples
src_vocab: data/iwslt14-deen/vocab.shared
tgt_vocab: data/iwslt14-deen/vocab.shared
share_vocab: true

# Upper limits, set so high that no subword is cut from the vocabulary.
src_vocab_size: 100000
tgt_vocab_size: 100000

# Each admix_* transform adds one noisy view of a pair, and they come last. Leave one out for
# that ablation, or put no_augment in place of all three for the baseline.
transforms: [onmt_tokenize, filtertoolong, admix_replace, admix_swap, admix_drop]

# γ: the share of a sentence's tokens that each view changes.
admix_gamma: 0.1

# α: the views are mixed with weights from Dirichlet(α, α, α).
admix_alpha: 1.0

# β: that mixture and the clean pair are mixed with a weight from Beta(β, β).
admix_beta: 1.0

# λ: the weight of the Jensen-Shannon divergence between the clean and the mixed predictions.
# The other ablations are admix_sides: src or tgt, and admix_residual: false.
admix_lambda: 10.0

# 10,000 joint BPE merges, applied as the text is read. ￭ marks where a word was split.
src_subword_type: bpe
src_subword_model: data/iwslt14-deen/bpe.shared
src_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
tgt_subword_type: bpe
tgt_subword_model: data/iwslt14-deen/bpe.shared
tgt_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"

# filtertoolong skips a pair with more subwords than this.
src_seq_length: 256
tgt_seq_length: 256

# The usual Transformer for this corpus. OpenNMT-py's layers are pre-norm.
encoder_type: transformer
decoder_type: transformer
enc_layers: 6
dec_layers: 6
hidden_size: 512
word_vec_size: 512
transformer_ff: 1024
heads: 4
position_encoding: true
self_attn_type: scaled-dot

# One table serves both sides and the output layer.
share_embeddings: true
share_decoder_embeddings: true

# Xavier initialisation, which needs the uniform one switched off. Embeddings start from
# N(0, 1/512): under Xavier they are so small that the model learns slowly.
param_init: 0
param_init_glorot: true
admix_normal_embeddings: true

# As in the original Transformer, no dropout inside the feed-forward block. OpenNMT-py has some.
dropout: [0.3]
admix_inner_dropout: false
attention_dropout: [0.0]
label_smoothing: 0.1

# The rate rises for warmup_steps, then falls with the inverse square root of the step.
# Its peak is learning_rate / sqrt(hidden_size · warmup_steps): here the paper's 5e-4.
optim: adam
adam_beta1: 0.9
adam_beta2: 0.98
decay_method: noam
learning_rate: 0.71554
warmup_steps: 4000
max_grad_norm: 0

# The paper's 8,192 tokens × 2 GPUs × 2 accumulated batches, on one GPU. If memory runs out,
# halve batch_size and double accum_count.
batch_type: tokens
normalization: tokens
batch_size: 8192
accum_count: [4]
valid_batch_size: 2048

# The paper gives no run length.
train_steps: 30000
valid_steps: 1000
report_every: 100
save_model: runs/iwslt14-deen/model
save_checkpoint_steps: 1000
keep_checkpoint: 10
seed: 1

# One GPU. For two, with the same tokens per update: world_size: 2, gpu_ranks: [0, 1] and
# accum_count: [2]. Without a GPU, use the train.yaml that prepare wrote beside the corpus.
world_size: 1
gpu_ranks: [0]
