"""Text to verdicts: normalising, both models, their combination, policy and bundles."""
