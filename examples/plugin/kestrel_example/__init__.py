"""An example of each thing that a plugin can add to Kestrel."""
