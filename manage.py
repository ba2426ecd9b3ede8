#!/usr/bin/env python
from quad.cli import main

if __name__ == "__main__":
    main()
