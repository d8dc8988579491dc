"""Commands and wiring. Each command imports what it needs when it runs, to keep start-up quick."""
