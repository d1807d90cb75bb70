# Translates the test set with the best checkpoint of multi30k_admix.yaml.
#
#   onmt_translate -config yaml_configs/multi30k_translate.yaml
#   onmt_admix score runs/multi30k/test.hyp.de --tokenized --lowercase \
#       --ref data/multi30k/test.de
#
# Published scores average the last ten checkpoints, which are the ones that training keeps:
#
#   onmt_average_models -models runs/multi30k/model_step_*.pt -output runs/multi30k/average.pt
#   onmt_translate -config yaml_configs/multi30k_translate.yaml -model runs/multi30k/average.pt

model: runs/multi30k/model_best.pt
src: data/multi30k/test.en
output: runs/multi30k/test.hyp.de

transforms: [onmt_tokenize]
src_subword_type: bpe
src_subword_model: data/multi30k/bpe.shared
src_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
tgt_subword_type: bpe
tgt_subword_model: data/multi30k/bpe.shared
tgt_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"

beam_size: 5
admix_full_beam: true
self_attn_type: scaled-dot
batch_type: tokens
batch_size: 2048

# Without a GPU, add -gpu -1.
gpu: 0
