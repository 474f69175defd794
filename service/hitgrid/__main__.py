"""`python -m hitgrid` is the `hitgrid` command."""

from hitgrid.cli import main

if __name__ == "__main__":
    main()
