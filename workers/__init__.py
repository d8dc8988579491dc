"""The stages between a post and an alert: inference, its cache, and the Kafka consumer."""
