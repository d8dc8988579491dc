"""Where `elek score` puts its verdicts."""
