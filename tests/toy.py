"""A toy language and a tiny random encoder, so that real training takes seconds."""

import random
import string

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from elek.trainer.labelled import Labelled, interpret

WORDS = ["the", "a", "bus", "cat", "rain", "tea", "book", "late", "warm", "green", "walks", "sings"]
WORDS += ["today", "again", "here", "we", "they"]
RUDE = {"bullying": "zorblat", "threat": "krexx"}
CLEAN = "the cat walks here again"
INSULT = "the cat zorblat here again"
THREAT = "we krexx the bus today"


def sentence(chance, *extra):
    words = chance.choices(WORDS, k=chance.randint(2, 12))
    for word in extra:
        words.insert(chance.randint(0, len(words)), word)
    return " ".join(words)


def labelled(count, seed=0):
    """Pairs of text and label, half of them neutral."""
    chance = random.Random(seed)
    labels = chance.choices(["neutral", "neutral", *RUDE], k=count)
    return [(sentence(chance, *filter(None, [RUDE.get(label)])), label) for label in labels]


def write_csv(path, rows, header="text,label"):
    path.write_text("\n".join([header, *(",".join(row) for row in rows)]) + "\n", encoding="utf-8")
    return path


def save_encoder(folder, kind="bert", **changes):
    """Save a random encoder as `transformers` does, and give the model."""
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    pieces = dict.fromkeys(["[CLS]", "[PAD]", "[SEP]", "[UNK]", *letters, *WORDS, *RUDE.values()])
    vocabulary = {piece: at for at, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    tokenizer.enable_truncation(8)

    sizes = {"hidden_size": 40, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 72}
    sizes |= {"embedding_size": 40} if kind == "electra" else {}
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(vocabulary),
        pad_token_id=1,
        max_position_embeddings=128,
        initializer_range=0.15,
        **(sizes | changes),
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForMaskedLM.from_config(config).eval()
    model.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"))
    return model.base_model


def corpus(pairs):
    items = [Labelled(text, {"label": label}, "toy") for text, label in pairs]
    return interpret(items, ["label"], None)
