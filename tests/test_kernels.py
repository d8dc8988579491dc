"""Each set of operations against torch's in fp32, on each kind of processor."""

import copy
import os
import platform
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

from elek.models.bert_lstm import kernels, products
from elek.models.bert_lstm.array_ops import ArrayOps
from elek.models.bert_lstm.attention import attend
from elek.models.bert_lstm.int8 import networks, prepare
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.paths import reference
from elek.models.bert_lstm.stored import Int8Matrix, read_words
from elek.models.bert_lstm.team import team
from elek.models.bert_lstm.torch_path import TorchPath
from elek.models.bundle import Bundle
from elek.models.loading import read_network

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
SEQUENCES = [[0, 5, 9, 2], [0, *range(4, 60), *range(4, 20), 2], [0, 2]]

CAPPED = """
import sys, numpy
from elek import Moderator
from elek.models.bert_lstm import products
from elek.models.bert_lstm.paths import reference
from elek.models.loading import read_network
moderator = Moderator.load(sys.argv[1], device="cpu", precision=sys.argv[2])
path, ids = moderator.ensemble.scorers["bert-lstm"].path, [[0, *range(4, 60), 2], [0, 7, 2]]
miss = numpy.abs(path.logits(ids) - reference(read_network(moderator.bundle)[0], ids))
print(path.precision, products.HAS_VNNI, miss.max() < 0.02, "torch" in sys.modules)
"""


@pytest.fixture(scope="module")
def arrays(bundle):
    return read_network(Bundle.open(bundle))[0]


@pytest.fixture(scope="module")
def expected(arrays):
    return TorchPath(arrays, "fp32", "cpu", fused=False)(SEQUENCES)


def exactly(arrays):
    return networks(arrays, arrays.matrices.values())[0]


def linear(x, layer, *, exact=True, gelu=False):
    return kernels.linear(x, prepare(layer, exact), gelu, *team(1, 0))


def matrix(integers):
    outputs, inputs = integers.shape
    chance = np.random.default_rng(0)
    rows, spreads, centres, bias = (
        chance.uniform(0.5, 1.5, size).astype("f") for size in (outputs, inputs, inputs, outputs)
    )
    return Int8Matrix(integers.astype(np.int8), rows / 127, spreads, centres, np.array(1), bias)


def test_the_numpy_reference_is_the_torch_reference(arrays, expected):
    np.testing.assert_allclose(reference(arrays, SEQUENCES), expected, atol=1e-4)


def test_with_two_bytes_the_kernels_are_all_but_exact(arrays, expected):
    np.testing.assert_allclose(exactly(arrays)(SEQUENCES), expected, atol=3e-3)


def test_the_kernels_also_pool_the_last_state(arrays):
    last = copy.copy(arrays)
    last.shape = arrays.shape.model_copy(update={"pooling": "last"})
    np.testing.assert_allclose(exactly(last)(SEQUENCES), reference(last, SEQUENCES), atol=3e-3)


@pytest.mark.parametrize("size", [2, 3, 5])
def test_a_team_of_threads_gives_what_one_does(arrays, size, monkeypatch):
    monkeypatch.setattr("elek.models.bert_lstm.team._PATIENCE", 10**11)
    with ThreadPoolExecutor(size) as pool:
        found = exactly(arrays).together(SEQUENCES, pool, size)
    np.testing.assert_array_equal(found, exactly(arrays)(SEQUENCES))


def test_a_team_gives_up_on_a_member_that_has_no_thread(arrays):
    with ThreadPoolExecutor(1) as pool:
        assert exactly(arrays).together(SEQUENCES, pool, 3) is None


def test_a_token_with_no_word_vector_is_refused(arrays):
    with pytest.raises(IndexError):
        exactly(arrays)([[4, len(arrays.words)]])


@given(st.integers(1, 160), st.integers(1, 140), st.integers(1, 70), st.booleans())
def test_a_product_of_any_shape_is_right_to_its_rounding(tokens, outputs, inputs, exact):
    chance = np.random.default_rng(tokens)
    layer = matrix(chance.integers(-127, 128, (outputs, inputs)))
    x = chance.normal(size=(tokens, inputs)).astype("f")
    found = linear(x, layer, exact=exact)
    np.testing.assert_allclose(found, ArrayOps().linear(x, layer), atol=0.005 if exact else 0.5)


def test_the_largest_sums_do_not_overflow():
    layer = matrix(np.full((1, 4096), 127))
    x = (layer.centres + layer.spreads)[None]
    found = linear(x, layer)
    np.testing.assert_allclose(found, ArrayOps().linear(x, layer), rtol=1e-3)


def test_the_gelu_kernel_agrees_with_torch():
    layer, x = matrix(np.array([[127]])), np.linspace(-30, 30, 6001, dtype="f")[:, None]
    expected = torch.nn.functional.gelu(torch.from_numpy(linear(x, layer)))
    np.testing.assert_allclose(linear(x, layer, gelu=True), expected, atol=3e-4)


@given(st.lists(st.integers(1, 50), min_size=1, max_size=5), st.sampled_from([3, 8, 10, 24, 32]))
def test_the_attention_kernel_agrees_with_torch(lengths, size):
    batch = Packed.of([[0] * length for length in lengths], torch.device("cpu"))
    qkv = 3 * torch.randn(sum(lengths), 6 * size, generator=torch.Generator().manual_seed(size))
    found = np.empty((len(qkv), 2 * size), "f")
    attend(qkv.numpy(), batch.lengths.numpy(), 2, (0, 2), found)
    np.testing.assert_allclose(found, Ops().attention(qkv, batch, 2), atol=1e-3)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 instruction sets")
@pytest.mark.parametrize(
    ("features", "precision"), [("+avx2,+fma", "auto"), ("+sse2", "int8")], ids=["avx2", "portable"]
)
def test_a_capped_instruction_set_still_gets_a_right_path(bundle, tmp_path, features, precision):
    assert products.HAS_AVX2
    capped = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    environment = os.environ | capped | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", CAPPED, bundle, precision]
    said = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert said.stdout.split() == ["int8", "False", "True", "False"], said.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="torch brings Triton only on Linux")
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.02), ("fp16", 0.05)])
def test_the_fused_cuda_operations_agree(arrays, expected, precision, tolerance):
    """On the GPU if there is one, and else in Triton's interpreter."""
    found = TorchPath(arrays, precision, DEVICE, fused=True)(SEQUENCES)
    np.testing.assert_allclose(found, expected, atol=tolerance)


@pytest.mark.skipif(sys.platform != "linux", reason="torch brings Triton only on Linux")
def test_the_triton_kernels_compile_for_a_gpu(tmp_path):
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, Path(__file__).with_name("compile_for_gpu.py")]
    said = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert said.stdout.split() == ["attend", "add_norm"], said.stderr


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_word_vectors_are_read_in_any_float_type(tmp_path, dtype):
    words = torch.randn(7, 5).to(dtype)
    save_file({"a": torch.ones(3), "bert.embeddings.word_embeddings.weight": words}, tmp_path / "w")
    np.testing.assert_array_equal(read_words(tmp_path / "w"), words.float())
