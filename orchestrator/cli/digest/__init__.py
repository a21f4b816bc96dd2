"""The morning's page: one HTML file, made from the journals, git and the pull requests' states."""
