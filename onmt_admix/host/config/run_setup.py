"""From a config to a checked description of the run: methods, step and precision."""

from argparse import Namespace
from dataclasses import dataclass
from typing import Any

import torch
from onmt.models.model_saver import load_checkpoint

from onmt_admix import methods
from onmt_admix.host.config import checks, resuming
from onmt_admix.host.config.parsing import given
from onmt_admix.host.model.checkpoints import Checkpoint, refuse_overwriting
from onmt_admix.host.model.packing import obstacle_to_fusing, obstacle_to_packing
from onmt_admix.host.text.transforms import OPTION_GROUPS, TrainerOptions
from onmt_admix.methods.base import Method
from onmt_admix.step.hardware import has_native_bf16
from onmt_admix.util.errors import UserError

# Host options that the plugin's trainer cannot honour, and the values that it can.
_SUPPORTED: dict[str, tuple[Any, ...]] = {
    "model_task": ("seq2seq",),
    "encoder_type": ("transformer", "rnn", "brnn", "mean"),
    "decoder_type": ("transformer", "rnn"),  # the host cannot load a CNN's checkpoint
    "optim": ("sgd", "adagrad", "adadelta", "adam", "adafactor"),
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
    ours = bool(checked._all_transform & methods.METHODS.keys())
    checkpoint = load_checkpoint(opt.train_from)
    setup = _setup(checked, checkpoint) if ours and not opt.n_sample else None
    if not ours:
        _check_stock_run(opt)
    # Without checkpoints, the plugin's trainer still writes the metrics file.
    if writing and not opt.n_sample and (ours or opt.keep_checkpoint != 0):
        refuse_overwriting(opt.save_model, opt.train_from, resuming.first_step(opt, checkpoint))
    return setup


def _check_stock_run(opt: Namespace) -> None:
    if opt.world_size > 1 and not opt.gpu_ranks:
        raise UserError(
            "world_size: ranks on the CPU need a method's transform, such as no_augment."
        )
    names = {name for group in OPTION_GROUPS for _, name, _ in group.declared()}
    if unused := sorted(names & set(getattr(opt, "_given", ()))):
        raise UserError(
            f"{unused[0]} is set, but no transform selects a method, so it would have no effect. "
            "Add admix_replace, admix_swap and admix_drop, or no_augment for a baseline."
        )


def _setup(opt: Namespace, checkpoint: Checkpoint | None) -> Setup:
    notes = resuming.reconcile(opt, checkpoint) if checkpoint else []
    for name, values in _SUPPORTED.items():
        if getattr(opt, name) not in values:
            raise UserError(
                f"{name}: {getattr(opt, name)} cannot be used with onmt-admix's transforms. "
                + (f"Choose from {', '.join(values)}." if len(values) > 1 else "Remove the option.")
            )
    _check_model(opt, fresh=checkpoint is None)
    corpora = {name: c for name, c in opt.data.items() if name != "valid" and c["weight"]}
    if not any(methods.METHODS.keys() & set(c["transforms"]) for c in corpora.values()):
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
    pretrained = ("both_embeddings", "src_embeddings", "tgt_embeddings")
    if options.normal_embeddings and any(
        getattr(opt, name) for name in (*pretrained, "pre_word_vecs_enc", "pre_word_vecs_dec")
    ):
        raise UserError("admix_normal_embeddings would replace the pretrained embeddings.")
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
