"""`dqn`: a deep Q-network that picks the difficulty with the most liked games still to come."""
