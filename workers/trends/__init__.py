"""Raids, repeat offenders and pasted texts: one detector, on Faust's tables or on the store."""
