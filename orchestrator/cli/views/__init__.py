"""What a person reads about a run, all of it made from the journal and the branch."""
