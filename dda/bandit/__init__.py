"""A latent contextual bandit: a network over the logs, under a Bayesian belief about taste."""
