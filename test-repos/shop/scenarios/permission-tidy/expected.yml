about: The permission check is tidied; its behaviour is unchanged.
