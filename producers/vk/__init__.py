"""VK, through its API 5.199 and Bots Long Poll."""
