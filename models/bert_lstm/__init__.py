"""BERT+LSTM after Bolatbek et al. (2025): the network, its operations per device, and serving."""
