"""Collecting submissions from files, folders and the downloads of learning platforms."""
