"""Weibo, through the mobile site's undocumented endpoints. Best effort."""
