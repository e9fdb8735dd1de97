"""Every mail and document on made-up values: for staff to look at, and to try overrides on."""
