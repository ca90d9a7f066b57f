"""Policies, learned or not. Each scores raw patients, and is its own JSON."""
