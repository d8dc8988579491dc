"""elek beside its peers, and through each interface. docs/performance.md has the method."""
