"""The network of shared directors: its centralities, and whether directors keep to one kind of firm."""
