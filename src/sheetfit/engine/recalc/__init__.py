"""What an edit makes pending, and when a saved result may stand."""
