"""The page on which events are heard and judged. It is static, and opens from disk."""
