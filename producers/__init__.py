"""Where posts come from, and the loop that moves them on."""
