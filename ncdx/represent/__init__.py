"""From images to the strings that are compressed."""
