"""A class as it arrives: files, folders and the downloads of learning platforms."""
