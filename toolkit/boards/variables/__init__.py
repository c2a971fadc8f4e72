"""The columns that a study uses: read, made and checked."""
