"""Reports: Markdown for a terminal, JSON for programs, and one self-contained page for people."""
