"""What the model gets next."""
