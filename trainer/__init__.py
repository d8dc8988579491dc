"""Corpora, recipes, training, evaluation and reports. Serving never imports this."""
