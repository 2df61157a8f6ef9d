"""Training a verifier, and the cheap cascade that proposes candidates to it."""
