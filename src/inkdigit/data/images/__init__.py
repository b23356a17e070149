"""What images look like, and making new ones look like those that a model learned from."""
