"""What spans the apps: the admin's start page, search, audit, privacy and takeover."""
