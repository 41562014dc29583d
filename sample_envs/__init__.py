"""Small environments, built on demand from readable sources: a healthy one, and real failures in miniature."""
