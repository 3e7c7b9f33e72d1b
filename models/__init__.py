"""The shipped networks, each with a model card."""
