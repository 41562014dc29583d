"""The libraries that code opens as it runs: who asks for which, and what a failure does."""
