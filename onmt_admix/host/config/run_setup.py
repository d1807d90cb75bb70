"""From a config to a checked description of the run: methods, step and precision."""

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from onmt.models.model_saver import load_checkpoint

from onmt_admix import methods
from onmt_admix.data.line_index import line_index
from onmt_admix.host.config import checks, earlier_model, resuming
from onmt_admix.host.config.parsing import given
from onmt_admix.host.config.text_checks import run_text_model
from onmt_admix.host.model.checkpoints import refuse_overwriting
from onmt_admix.host.model.packing import obstacle_to_fusing, obstacle_to_packing
from onmt_admix.host.portability import Checkpoint
from onmt_admix.host.text.encoding import STEADY
from onmt_admix.methods.base import Method
from onmt_admix.methods.new_pairs import MOST_ALIGNED_PAIRS, Splice, Teach
from onmt_admix.methods.settings import OPTION_GROUPS, TrainerOptions
from onmt_admix.smt import settings as smt_settings
from onmt_admix.step.hardware import has_native_bf16
from onmt_admix.util.errors import UserError
from onmt_admix.util.files import require_file

# Host options that the plugin's trainer cannot honour, and the values that it can.
_SUPPORTED: dict[str, tuple[Any, ...]] = {
    "model_task": ("seq2seq",),
    "encoder_type": ("transformer", "rnn", "brnn", "mean"),
    "decoder_type": ("transformer", "rnn"),  # the host cannot load a CNN's checkpoint
    "optim": ("sgd", "adagrad", "adadelta", "adam", "adafactor", "muon"),
    "generator_function": ("softmax",),
    "parallel_mode": ("data_parallel",),
    "save_format": ("pytorch",),
    "apex_opt_level": ("",),
    "copy_attn": (False,),
    "lambda_align": (0,),
    "lambda_coverage": (0,),
    "lm_prior_model": (None,),
    "truncated_decoder": (0,),
    "zero_out_prompt_loss": (False,),
    "lora_layers": ([],),
    "lora_embedding": (False,),
    "quant_layers": ([],),
    "src_seq_length_trunc": (None,),
    "tgt_seq_length_trunc": (None,),
}
_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@dataclass
class Setup:
    opt: Namespace
    options: TrainerOptions
    methods: dict[str, Method]  # by training corpus
    obstacle: str | None  # the option that rules out the packed step
    fused: bool
    precision: str
    checkpoint: Checkpoint | None
    notes: list[str]

    @property
    def dtype(self) -> torch.dtype:
        return _PRECISIONS[self.precision]

    def describe(self) -> list[str]:
        packed = "packed and fused" if self.fused else "packed"
        step = f"reference, because of {self.obstacle}" if self.obstacle else packed
        return [
            *(f"Corpus {name}: {method}" for name, method in self.methods.items()),
            f"Training step: {step}. Precision: {self.precision}.",
            *self.notes,
        ]


def check_run(opt: Namespace, writing: bool = True) -> Setup | None:
    """Every check of `onmt_train`. None for a config that the stock trainer is to run."""
    checked = checks.check_training(opt)
    ours = not checked._all_transform.isdisjoint(methods.TRANSFORMS)
    if not ours:
        _check_stock_run(opt)
    checkpoint = load_checkpoint(start_of(opt))
    setup = _setup(checked, checkpoint) if ours and not opt.n_sample else None
    if checked.model_task == "seq2seq":
        kept = checkpoint if earlier_model.keeps_vocabulary(opt) else None
        opt._text = checked._text = run_text_model(checked, kept)
    # Without checkpoints, the plugin's trainer still writes the metrics file.
    if writing and not opt.n_sample and (ours or opt.keep_checkpoint != 0):
        refuse_overwriting(opt.save_model, opt.train_from, resuming.first_step(opt, checkpoint))
    if checkpoint:
        resuming.refuse_finished(checked, checkpoint, ours)
    return setup


def start_of(opt: Namespace) -> str:
    """The checkpoint that the weights come from. Once a run has begun, its parent is behind it."""
    if opt.admix_parent and not opt.train_from:
        require_file(opt.admix_parent, "admix_parent")
    return opt.train_from or opt.admix_parent


def _check_stock_run(opt: Namespace) -> None:
    if opt.world_size > 1 and not opt.gpu_ranks:
        raise UserError(
            "world_size: ranks on the CPU need a method's transform, such as no_augment."
        )
    names = {name for group in OPTION_GROUPS for _, name, _ in group.declared()}
    unused = sorted(names & set(getattr(opt, "_given", ()))) + ["optim: muon"] * (
        opt.optim == "muon"
    )
    if unused:
        raise UserError(
            f"{unused[0]} is set, but no transform selects a method, so it would have no effect. "
            "Add admix_replace, admix_swap and admix_drop, or no_augment for a baseline."
        )


def _setup(opt: Namespace, checkpoint: Checkpoint | None) -> Setup:
    notes = [
        f"{key} is {getattr(opt, key)}, to suit train_steps." for key in getattr(opt, "_scaled", ())
    ]
    if checkpoint:
        earlier_model.keep_model(opt, checkpoint, start_of(opt))
    if checkpoint and opt.train_from:
        notes = resuming.keep_schedule(opt, checkpoint)
    for name, values in _SUPPORTED.items():
        if getattr(opt, name) not in values:
            raise UserError(
                f"{name}: {getattr(opt, name)} cannot be used with onmt-admix's transforms. "
                + (f"Choose from {', '.join(values)}." if len(values) > 1 else "Remove the option.")
            )
    _check_model(opt, fresh=checkpoint is None)
    corpora = {name: c for name, c in opt.data.items() if name != "valid" and c["weight"]}
    if not any(set(methods.TRANSFORMS) & set(c["transforms"]) for c in corpora.values()):
        raise UserError(
            "transforms: no training corpus uses the method that is named. A corpus's own "
            "transforms list replaces the top-level one, so add the method there."
        )
    options = TrainerOptions.read(vars(opt))
    if options.bidirectional_steps and (
        not opt.share_vocab or opt.n_src_feats or opt._all_transform & {"prefix", "suffix"}
    ):
        raise UserError(
            "admix_bidirectional_steps needs share_vocab, and no source features, prefix or suffix."
        )
    if options.fit_length and "valid" not in opt.data:
        raise UserError("admix_fit_length needs a corpus named valid. Add one, or set it to false.")
    if options.minutes and (opt.train_steps < 1 or opt.single_pass):
        raise UserError("admix_minutes needs train_steps, and no single_pass.")
    options = replace(options, normal_embeddings=_normal_embeddings(opt, options))
    _check_new_pairs(opt, corpora)
    obstacle = "admix_step: reference" if options.step == "reference" else obstacle_to_packing(opt)
    fused = bool(opt.gpu_ranks) and options.step == "auto" and not obstacle
    if fused and (lacking := obstacle_to_fusing(opt)):
        fused = False
        notes.append(f"The faster, fused step needs {lacking}")
    return Setup(
        opt,
        options,
        {name: methods.select(name, c["transforms"], vars(opt)) for name, c in corpora.items()},
        obstacle,
        fused,
        _precision(opt, options, notes),
        checkpoint,
        notes,
    )


def _normal_embeddings(opt: Namespace, options: TrainerOptions) -> bool:
    sides = ("both_embeddings", "src_embeddings", "tgt_embeddings")
    pretrained = any(getattr(opt, x) for x in (*sides, "pre_word_vecs_enc", "pre_word_vecs_dec"))
    if options.normal_embeddings and pretrained:
        raise UserError("admix_normal_embeddings would replace the pretrained embeddings.")
    if options.normal_embeddings is None:
        return not (pretrained or (opt.param_init and "param_init" in given(opt)))
    return options.normal_embeddings


def _check_new_pairs(opt: Namespace, corpora: dict[str, Any]) -> None:
    for name in (Splice.prefix, Teach.prefix):
        using = [corpus for corpus in corpora.values() if name in corpus["transforms"]]
        if sum(len(line_index(corpus["path_src"])) for corpus in using) > MOST_ALIGNED_PAIRS:
            raise UserError(f"{name} takes at most {MOST_ALIGNED_PAIRS:,} pairs. Remove it.")
        others = {x for corpus in using for x in corpus["transforms"]} - {
            *methods.TRANSFORMS,
            *STEADY,
        }
        if others:
            raise UserError(f"{name} cannot be used with the transform {min(others)}.")
    if any(Teach.prefix in corpus["transforms"] for corpus in corpora.values()):
        if opt.n_src_feats or opt.single_pass:
            raise UserError("admix_teach cannot be used with source features or single_pass.")
        if opt.admix_teach_monolingual:
            require_file(opt.admix_teach_monolingual, "admix_teach_monolingual")
        if opt.admix_teach_model:
            require_file(Path(opt.admix_teach_model, smt_settings.NAME), "admix_teach_model")
        elif "valid" not in opt.data:
            raise UserError("admix_teach needs a corpus named valid, to tune the teacher on.")


def _check_model(opt: Namespace, fresh: bool) -> None:
    if fresh and not opt.param_init and not opt.param_init_glorot:
        raise UserError("param_init: 0 needs param_init_glorot: true.")
    if opt.share_embeddings and not opt.share_vocab:
        raise UserError("share_embeddings needs share_vocab.")
    if opt.decay_method.startswith("noam") and opt.hidden_size < 1:
        raise UserError(f"decay_method: {opt.decay_method} needs hidden_size.")
    if opt.decoder_type == "transformer":
        if opt.dec_hid_size % opt.heads:
            raise UserError(f"hidden_size {opt.dec_hid_size} is no multiple of heads {opt.heads}.")
        if opt.tgt_word_vec_size != opt.dec_hid_size:
            raise UserError("A Transformer needs word_vec_size equal to hidden_size.")


def _precision(opt: Namespace, options: TrainerOptions, notes: list[str]) -> str:
    if options.precision != "auto":
        return options.precision
    if opt.model_dtype == "fp16" and not opt.gpu_ranks:
        notes.append("model_dtype: fp16 takes effect on a GPU only, as on the stock host.")
        return "fp32"
    if "model_dtype" in given(opt):
        return opt.model_dtype
    if opt.gpu_ranks and {opt.encoder_type, opt.decoder_type} & {"rnn", "brnn"}:
        return "fp32"  # torch 2.2 has no bf16 kernels for them there
    return "bf16" if has_native_bf16(torch.device("cuda" if opt.gpu_ranks else "cpu")) else "fp32"
