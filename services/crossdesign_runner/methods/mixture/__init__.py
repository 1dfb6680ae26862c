"""Methods that cluster samples by how a response depends on their features, and baselines without clusters."""
