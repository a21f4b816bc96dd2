"""What `compound init` writes, in the project and for the agents on this machine."""
