"""Tables, folders, atomic writes and the terminal."""
