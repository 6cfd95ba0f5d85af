"""Other people's systems, trained with their defaults on the same files as ours."""
