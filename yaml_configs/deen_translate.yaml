# Translates the test set with the best checkpoint of deen_admix.yaml.
#
#   onmt_translate -config yaml_configs/deen_translate.yaml
#   onmt_admix score runs/iwslt14-deen/test.hyp.en --tokenized --lowercase \
#       --ref data/iwslt14-deen/test.en

model: runs/iwslt14-deen/model_best.pt
src: data/iwslt14-deen/test.de
output: runs/iwslt14-deen/test.hyp.en

transforms: [onmt_tokenize]
src_subword_type: bpe
src_subword_model: data/iwslt14-deen/bpe.shared
src_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
tgt_subword_type: bpe
tgt_subword_model: data/iwslt14-deen/bpe.shared
tgt_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"

beam_size: 5
admix_full_beam: true
self_attn_type: scaled-dot
batch_type: tokens
batch_size: 2048

# Without a GPU, add -gpu -1.
gpu: 0
