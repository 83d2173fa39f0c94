"""The bot. An event only says where to look: what is true is read from GitHub and from git, every time."""
