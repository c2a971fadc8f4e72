"""What a careful reader would look into before trusting the seats. Nothing here changes the data."""
