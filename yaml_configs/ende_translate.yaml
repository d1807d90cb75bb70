# Translates the test set with the best checkpoint of ende_admix.yaml.
#
#   onmt_translate -config yaml_configs/ende_translate.yaml
#   onmt_admix score runs/wmt14-ende/test.hyp.de --tokenized \
#       --ref data/wmt14-ende/test.de
#
# Published scores average the last ten checkpoints, which are the ones that training keeps:
#
#   onmt_average_models -models runs/wmt14-ende/model_step_*.pt -output runs/wmt14-ende/average.pt
#   onmt_translate -config yaml_configs/ende_translate.yaml -model runs/wmt14-ende/average.pt

model: runs/wmt14-ende/model_best.pt
src: data/wmt14-ende/test.en
output: runs/wmt14-ende/test.hyp.de

transforms: [onmt_tokenize]
src_subword_type: bpe
src_subword_model: data/wmt14-ende/bpe.shared
src_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"
tgt_subword_type: bpe
tgt_subword_model: data/wmt14-ende/bpe.shared
tgt_onmttok_kwargs: "{'mode': 'space', 'joiner_annotate': True, 'no_substitution': True}"

beam_size: 4
admix_full_beam: true
length_penalty: wu
alpha: 0.6
self_attn_type: scaled-dot
batch_type: tokens
batch_size: 2048

# Without a GPU, add -gpu -1.
gpu: 0
