"""From chosen columns back to a file."""
