"""Records, settings, errors, seams, Kafka access and the store. Imports nothing else of elek."""
