# Translates the test set with the best checkpoint of zhen_admix.yaml.
#
#   onmt_translate -config yaml_configs/zhen_translate.yaml
#   onmt_admix score runs/ldc-zhen/test.hyp.en --tokenized --lowercase \
#       --ref data/ldc-zhen/test.en data/ldc-zhen/test.ref[234].en
#
# The paper scores each NIST set alone: add -src data/ldc-zhen/nist02.zh, and so on.

model: runs/ldc-zhen/model_best.pt
src: data/ldc-zhen/test.zh
output: runs/ldc-zhen/test.hyp.en

transforms: [onmt_tokenize]
src_subword_type: bpe
src_subword_model: data/ldc-zhen/bpe.zh
src_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
tgt_subword_type: bpe
tgt_subword_model: data/ldc-zhen/bpe.en
tgt_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"

beam_size: 5
admix_full_beam: true
self_attn_type: scaled-dot
batch_type: tokens
batch_size: 2048

# Without a GPU, add -gpu -1.
gpu: 0
