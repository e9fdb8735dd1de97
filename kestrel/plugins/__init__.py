"""Finding the installed plugins, and noticing one that has gone. They import `kestrel.sdk`."""
