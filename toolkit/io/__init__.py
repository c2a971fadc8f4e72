"""Reading tables as people save them, and writing a folder safely."""
