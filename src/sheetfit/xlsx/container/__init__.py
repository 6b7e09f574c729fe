"""The file as a container: the zip archive, its parts and relationships, and XML."""
