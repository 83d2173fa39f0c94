"""What the models are given: the patches, the context around them, and their tools."""
