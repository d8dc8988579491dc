"""`python -m elek`."""

from elek.cli.app import main

main()
