"""The peers of BERT+LSTM: the same trained encoder in other libraries.

They are timed from normalised windows to the encoder's last hidden state. elek's time also
includes normalising, SVM-RF, the LSTM and the verdict.
"""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.speed.timing import speed
from elek.core.settings import cores
from elek.models.bert_lstm.network import Network
from elek.models.bert_lstm.ops import Ops
from elek.models.bert_lstm.packed import Packed
from elek.models.bert_lstm.pretrained import PARTS
from elek.models.bert_lstm.torch_path import single_threaded_pool
from elek.models.loading import read_network

CPU = torch.device("cpu")


class _Bert(torch.nn.Module):
    """From word vectors, so that their table need not be exported."""

    def __init__(self, network, attention):
        super().__init__()
        shape, ours = network.shape, network.state_dict()
        config = transformers.BertConfig(
            vocab_size=2,
            hidden_size=shape.width,
            num_hidden_layers=shape.layers,
            num_attention_heads=shape.heads,
            intermediate_size=shape.inner,
            max_position_embeddings=shape.positions,
            layer_norm_eps=shape.norm_epsilon,
            attn_implementation=attention,
        )
        self.bert = transformers.BertModel(config, add_pooling_layer=False).eval()
        state = self.bert.state_dict()
        state["embeddings.position_embeddings.weight"] = ours["positions"]
        state["embeddings.token_type_embeddings.weight"].zero_()
        for role in ("weight", "bias"):
            state[f"embeddings.LayerNorm.{role}"] = ours[f"input_norm.{role}"]
            for layer, (part, (names, _)) in product(range(shape.layers), PARTS.items()):
                pieces = ours[f"layers.{layer}.{part}.{role}"].chunk(len(names))
                for name, piece in zip(names, pieces, strict=True):
                    state[f"encoder.layer.{layer}.{name}.{role}"] = piece
        self.bert.load_state_dict(state)

    def forward(self, vectors, mask):
        return self.bert(inputs_embeds=vectors, attention_mask=mask).last_hidden_state


class Peer:
    """It takes sorted batches. `tune` finds its best size of batch, and use of the cores."""

    def __init__(self, name, forward, bundle, *, on_cpu=True):
        arrays, self._tokenizer = read_network(bundle)
        self.name, self._forward, self._network = name, forward, Network.restore(arrays)
        self._size, self._apart, self._on_cpu = 512, False, on_cpu
        self._pools = ThreadPoolExecutor(1), single_threaded_pool(cores())

    def tune(self, texts):
        def trial(choice):
            self._size, self._apart = choice
            self.states(texts[:16])
            return speed(self.states, texts)

        self._size, self._apart = max(self._choices(), key=trial)

    def _choices(self):
        if self._on_cpu:
            return product((256, 512, 1024), (False, True))
        return product((8192, 65536), (False,))

    def _hidden(self, texts):
        return self.states(texts)

    def states(self, texts):
        ids = [each.ids for each in self._tokenizer.encode_batch_fast(texts)]
        order, batches = sorted(range(len(ids)), key=lambda at: -len(ids[at])), []
        while order:
            size = max(self._size // len(ids[order[0]]), 1)
            batches, order = [*batches, order[:size]], order[size:]
        apart = self._apart and len(batches) > 1

        @torch.inference_mode()
        def run(rows):
            batch = Packed.of([ids[at] for at in rows], CPU)
            vectors = batch.padded(self._network.words[batch.ids])
            return rows, batch, self._forward(vectors, batch.mask.long(), apart)

        return list(self._pools[apart].map(run, batches))

    @torch.inference_mode()
    def logits(self, texts):
        """With elek's own LSTM and head on top, to compare answers."""
        network, ops = self._network, Ops()
        logits = np.empty((len(texts), network.output.out_features), np.float32)
        for rows, batch, hidden in self._hidden(texts):
            x = batch.unpadded(hidden.float().cpu())
            states = ops.lstm(x, network.gates, network.recurrent, batch)
            pooled = ops.pool(states, batch, network.shape.pooling)
            logits[rows] = ops.head(pooled, network.dense, network.output)
        return logits


class SentencePeer(Peer):
    """sentence-transformers, which sorts, pads and batches by itself."""

    def __init__(self, bundle, device, dtype, *, compiled=False):
        from sentence_transformers import SentenceTransformer

        super().__init__("sentence-transformers" + " compiled" * compiled, None, bundle)
        bert = _Bert(self._network, "sdpa").bert
        bert.set_input_embeddings(torch.nn.Embedding.from_pretrained(self._network.words))
        bert.config.vocab_size = len(self._network.words)
        padding = self._tokenizer.id_to_token(1)
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=self._tokenizer, pad_token=padding
        )
        with tempfile.TemporaryDirectory() as folder:
            bert.save_pretrained(folder)
            tokenizer.save_pretrained(folder)
            self._model = SentenceTransformer(folder, device=device).to(dtype)
        if compiled:
            self._model[0].auto_model.compile(dynamic=True)

    def _choices(self):
        return product((128, 1024), (False,))

    def states(self, texts):
        return self._model.encode(texts, batch_size=self._size)

    def _hidden(self, texts):
        for row, states in enumerate(self._model.encode(texts, output_value="token_embeddings")):
            yield [row], Packed.of([[0] * len(states)], CPU), states[None]


def _network(bundle):
    return Network.restore(read_network(bundle)[0])


def in_transformers(bundle, device, dtype, *, compiled=False):
    model = _Bert(_network(bundle), "sdpa").to(device, dtype)
    model = torch.compile(model, dynamic=True) if compiled else model

    def forward(vectors, mask, _):
        hidden = model(vectors.to(device, dtype), mask.to(device))
        hidden[0, 0, 0].item()  # Waits for a GPU.
        return hidden

    name = f"transformers {str(dtype).removeprefix('torch.')}" + " compiled" * compiled
    return Peer(name, forward, bundle, on_cpu=device == "cpu")


def in_onnx_runtime(bundle):
    """With its optimiser for transformers, and dynamic int8."""
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    network = _network(bundle)
    sample = torch.randn(2, 5, network.shape.width), torch.tensor([[1] * 5, [1, 1, 1, 0, 0]])
    names, sessions = ["vectors", "mask"], []
    with tempfile.TemporaryDirectory() as folder:
        plain, fused, small = (str(Path(folder, f"{name}.onnx")) for name in "abc")
        axes = {name: {0: "batch", 1: "tokens"} for name in names}
        model = _Bert(network, "eager").eval()
        torch.onnx.export(model, sample, plain, input_names=names, dynamic_axes=axes, dynamo=False)
        optimised = optimize_model(plain, "bert", network.shape.heads, network.shape.width)
        optimised.save_model_to_file(fused)
        print("ONNX Runtime fused", optimised.get_fused_operator_statistics())
        quantize_dynamic(fused, small, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
        for threads in (cores(), 1):
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            sessions.append(onnxruntime.InferenceSession(small, options))

    def forward(vectors, mask, apart):
        feed = {"vectors": vectors.numpy(), "mask": mask.numpy()}
        return torch.from_numpy(sessions[apart].run(None, feed)[0])

    return Peer("ONNX Runtime int8", forward, bundle)
