"""Running the steps of marking: on one submission, and on a whole class."""
