"""The files at a release's root: the dataset card, the audit, protocol and licence pages, and Croissant."""
