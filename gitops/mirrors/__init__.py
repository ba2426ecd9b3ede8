"""Local bare mirrors of repositories, their remotes, and checkouts from them."""
