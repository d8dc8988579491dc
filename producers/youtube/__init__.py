"""YouTube, through its Data API v3."""
