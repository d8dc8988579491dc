"""The fault campaign: numbered posts through real services while things break, and a count."""
