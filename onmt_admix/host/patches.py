"""Every change that the plugin makes to OpenNMT-py and to CTranslate2's converter.

`by` names a function of this package. For a target that is a function, it is called in its place,
with the original first. For any other, it is called once, and returns the new value.
"""

from typing import NamedTuple


class Patch(NamedTuple):
    target: str
    by: str
    scope: str  # the configs that it changes: all, those with a method, or the stock trainer's
    reason: str


PATCHES = [
    Patch(
        "onmt.transforms:AVAILABLE_TRANSFORMS",
        "text.transforms:add_methods",
        "method",
        "Adds the methods' transforms and the plugin's options.",
    ),
    Patch(
        "onmt.bin.train:ArgumentParser",
        "config.parsing:strict_parser",
        "all",
        "Unknown keys are refused, and the options that were set are known.",
    ),
    Patch(
        "onmt.bin.train:train",
        "commands:train",
        "all",
        "Checks come first, and a method gets the plugin's trainer.",
    ),
    Patch(
        "onmt.bin.build_vocab:ArgumentParser",
        "config.parsing:strict_parser",
        "all",
        "Unknown keys are refused, and the options that were set are known.",
    ),
    Patch(
        "onmt.bin.build_vocab:build_vocab_main",
        "commands:build_vocab",
        "all",
        "Checks come first, and text is counted in NFC.",
    ),
    Patch(
        "onmt.bin.translate:ArgumentParser",
        "config.parsing:strict_parser",
        "all",
        "Unknown keys are refused, and the options that were set are known.",
    ),
    Patch(
        "onmt.bin.translate:translate",
        "commands:translate",
        "all",
        "Checks come first, and the output appears whole or not at all.",
    ),
    Patch("onmt.bin.train:main", "commands:main", "all", "A mistake ends in one message."),
    Patch("onmt.bin.build_vocab:main", "commands:main", "all", "A mistake ends in one message."),
    Patch("onmt.bin.translate:main", "commands:main", "all", "A mistake ends in one message."),
    Patch("onmt.bin.average_models:main", "commands:main", "all", "A mistake ends in one message."),
    Patch("onmt.bin.release_model:main", "commands:main", "all", "A mistake ends in one message."),
    Patch(
        "onmt.bin.average_models:average_models",
        "model.averaging:average_models",
        "all",
        "Tied tensors are counted once, and the text model is kept.",
    ),
    Patch(
        "onmt.bin.average_models:torch",
        "model.checkpoints:safe_torch",
        "all",
        "Checkpoints load on current torch, and are saved whole.",
    ),
    Patch(
        "onmt.models.model_saver:torch",
        "model.checkpoints:safe_torch",
        "all",
        "Checkpoints load on current torch, and are saved whole.",
    ),
    Patch(
        "onmt.bin.release_model:torch",
        "model.checkpoints:releasing_torch",
        "all",
        "A released model keeps its text model, and no training state.",
    ),
    Patch(
        "onmt.models.model_saver:build_model_saver",
        "training.stock_mends:save_text_model",
        "stock trainer",
        "Its checkpoints carry their text model.",
    ),
    Patch(
        "onmt.models.model_saver:ModelSaver._rm_checkpoint",
        "training.early_stopping:spare_best",
        "stock trainer",
        "`keep_checkpoint` spares early stopping's best step.",
    ),
    Patch(
        "onmt.utils.earlystopping:EarlyStopping.__call__",
        "training.early_stopping:note_best",
        "stock trainer",
        "Notes that step.",
    ),
    Patch(
        "onmt.utils.earlystopping:SCORER_BUILDER",
        "training.early_stopping:add_criteria",
        "all",
        "Adds BLEU and chrF as criteria.",
    ),
    Patch(
        "onmt.scorers:AVAILABLE_SCORERS",
        "training.metrics:add_scorers",
        "all",
        "Adds chrF, and BLEU gets a tokeniser that fits the script.",
    ),
    Patch(
        "onmt.utils.scoring_utils:ScoringPreparator.translate",
        "training.validation:translate_valid",
        "all",
        "Validation translates as `onmt_translate` does.",
    ),
    Patch(
        "onmt.inputters.text_corpus:get_corpora",
        "text.reading:get_corpora",
        "all",
        "Lines are cleaned, and unusable pairs skipped.",
    ),
    Patch(
        "onmt.inputters.inputter:_read_vocab_file",
        "text.reading:read_vocabulary_file",
        "all",
        "No token is lost to a no-break space or a missing line end.",
    ),
    Patch(
        "onmt.inputters.dynamic_iterator:DynamicDatasetIter._tuple_to_json_with_tokIDs",
        "text.reading:encode_bucket",
        "all",
        "An overlong pair is skipped.",
    ),
    Patch(
        "onmt.inputters.text_utils:process",
        "text.reading:process_bucket",
        "all",
        "A bucket that is filtered away does not crash.",
    ),
    Patch(
        "onmt.transforms.tokenize:ONMTTokenizerTransform.warm_up",
        "text.tokenisers:learn_vocabulary",
        "all",
        "Notes the model's vocabulary.",
    ),
    Patch(
        "onmt.transforms.tokenize:SentencePieceTransform.warm_up",
        "text.tokenisers:learn_vocabulary",
        "all",
        "Notes the model's vocabulary.",
    ),
    Patch(
        "onmt.transforms.tokenize:BPETransform.warm_up",
        "text.tokenisers:learn_vocabulary",
        "all",
        "Notes the model's vocabulary.",
    ),
    Patch(
        "onmt.transforms.tokenize:TokenizerTransform._tokenize",
        "text.tokenisers:keep_to_vocabulary",
        "all",
        "A piece that the vocabulary lacks is split further.",
    ),
    Patch(
        "onmt.transforms.misc:FilterTooLongTransform.apply",
        "text.transform_mends:filter_pairs_only",
        "all",
        "It crashes on a sentence that is to be translated.",
    ),
    Patch(
        "onmt.transforms.misc:PrefixTransform.get_specials",
        "text.transform_mends:tags_in_order",
        "all",
        "Tags get the same ids in every process.",
    ),
    Patch(
        "onmt.transforms.misc:SuffixTransform.get_specials",
        "text.transform_mends:tags_in_order",
        "all",
        "Tags get the same ids in every process.",
    ),
    Patch(
        "onmt.utils.misc:set_random_seed",
        "training.stock_mends:seed_zero_is_a_seed",
        "all",
        "0 is a seed.",
    ),
    Patch(
        "onmt.modules:MultiHeadedAttention.train",
        "training.stock_mends:attention_dropout_follows_mode",
        "all",
        "Validation on a GPU has no attention dropout.",
    ),
    Patch(
        "onmt.utils.optimizers:make_learning_rate_decay_fn",
        "training.stock_mends:linear_decay",
        "all",
        "Adds `decay_method: linear`.",
    ),
    Patch(
        "onmt.inference_engine:InferenceEngine.infer_file",
        "translation.inference:infer_file",
        "all",
        "One line out for each line in, in order and never cut.",
    ),
    Patch(
        "onmt.inference_engine:InferenceEngine.infer_list",
        "translation.inference:infer_list",
        "all",
        "The same, for a list.",
    ),
    Patch(
        "onmt.translate.translation_server:ServerModel.load",
        "translation.server:load",
        "all",
        "Another model's subwords are refused.",
    ),
    Patch(
        "ctranslate2.converters.opennmt_py:OpenNMTPyConverter._load",
        "portability:convert",
        "all",
        "A conversion is exact or refused, on any torch.",
    ),
]
