"""The stages after a post is read: inference, trends, delivery, the API and the console."""
