"""What the meters measured, as one trustworthy series per channel."""
