"""The models that the two papers compare theirs with. They give reports, and no bundle."""
