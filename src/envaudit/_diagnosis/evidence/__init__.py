"""Questions about an environment that several causes ask."""
