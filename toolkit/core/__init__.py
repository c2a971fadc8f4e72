"""Small pieces that every step shares."""
