"""The one reader of archives, for every command that takes a file."""
