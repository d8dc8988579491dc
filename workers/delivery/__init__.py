"""From the outbox to sinks and platforms, a thread for each, so that none holds up another."""
