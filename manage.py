#!/usr/bin/env python3
from kestrel.cli import main

if __name__ == "__main__":
    main()
