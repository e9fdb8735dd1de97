"""The folder whose templates, layouts and translations come before Kestrel's own."""
