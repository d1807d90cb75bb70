"""Host models and plans, for comparing a step with the reference, on a GPU if there is one."""

from functools import lru_cache

import batches
import numpy as np
import torch
from onmt.model_builder import build_model

from onmt_admix.host.config.earlier_model import vocabularies
from onmt_admix.host.model.mixing import MixingModel
from onmt_admix.step.reference import ReferenceStep

GPU = torch.cuda.device_count() > 0
RAGGED = [(9, 4), (1, 19), (17, 1), (5, 5), (3, 16), (16, 15)]
ALLOWED_OPTIONS = [
    {},
    {"share_embeddings": False, "share_decoder_embeddings": False},
    {"share_embeddings": False},
    {"pos_ffn_activation_fn": "gelu"},
    {"add_qkvbias": True, "add_ffnbias": True},
    {"position_encoding": False, "max_relative_positions": 3},
    {"position_encoding": False},
    {"position_encoding_type": "SinusoidalConcat"},
    {"self_attn_type": "scaled-dot", "heads": 1, "norm_eps": 0.1},
    {"layers": None, "enc_layers": 3, "dec_layers": 1},
    {"freeze_encoder": True},
    {"freeze_word_vecs_enc": True, "freeze_word_vecs_dec": True},
]


def host_model(project, gpu=GPU, **changes):
    base = {"layers": 2, "dropout": [0], "attention_dropout": [0], "param_init": 0.4}
    setup = project.setup(**{**base, "vocab_size_multiple": 1, **changes})
    assert setup.obstacle is None
    torch.manual_seed(0)
    model = build_model(setup.opt, setup.opt, vocabularies(setup.opt, None), None, -1)
    return model.cuda() if gpu else model


# A second one would take the place of the first in the model.
_mixing = lru_cache(1)(MixingModel)


def reference(model, dtype=torch.float32):
    return ReferenceStep(_mixing(model), 0.1, dtype)


def make_plan(model, method, lengths=RAGGED, seed=0):
    pairs = batches.pairs(lengths, model.generator.out_features, seed)
    return method.plan(pairs, np.random.default_rng(seed))


def outcome(step, model, plan, scale=0.25):
    model.zero_grad(set_to_none=False)
    sums = step(plan, scale)
    return sums, {name: p.grad.clone() for name, p in model.named_parameters() if p.requires_grad}


def assert_agrees(step, model, plan):
    expected = outcome(reference(model), model, plan)
    torch.testing.assert_close(outcome(step, model, plan), expected, rtol=1e-3, atol=1e-4)


def assert_close_in_norm(step, model, plan, error, scale=0.25):
    sums, expected = outcome(reference(model), model, plan, scale)
    got_sums, got = outcome(step, model, plan, scale)
    torch.testing.assert_close(got_sums[:2], sums[:2], rtol=error, atol=0)
    for name in expected:
        assert (got[name] - expected[name]).norm() < error * expected[name].norm(), name
