import os

# Before torch loads: tests run side by side, and tiny models gain nothing from threads.
os.environ["OMP_NUM_THREADS"] = "1"

import pytest  # noqa: E402
import torch  # noqa: E402
from hypothesis import settings  # noqa: E402
from projects import Project  # noqa: E402

if not torch.cuda.device_count():
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A project whose `model_step_300.pt` has learnt the synthetic language, on subwords."""
    project = Project(tmp_path_factory.mktemp("trained"), pairs=600)
    project.use_subwords("onmt_tokenize")
    project.config.update(hidden_size=32, word_vec_size=32, transformer_ff=64, batch_size=400)
    project.config.update(decay_method="linear", warmup_steps=30, learning_rate=0.015)
    project.config.update(dropout=[0], attention_dropout=[0], admix_lambda=1)
    project.train(
        train_steps=300, valid_steps=300, valid_metrics=["BLEU"], save_checkpoint_steps=150
    )
    return project
