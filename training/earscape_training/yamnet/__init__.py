"""Models from elsewhere, turned into folders that the registry serves."""
