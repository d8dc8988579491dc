"""The HTTP API and the review console, on one server."""
