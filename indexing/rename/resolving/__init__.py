"""Works out which definition a name in the code refers to."""
