"""The corpora behind the default model: where they come from, and what their labels mean."""
