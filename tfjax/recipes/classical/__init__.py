"""The systems that have no network: support vector machines, hidden Markov models and nearest neighbours."""
