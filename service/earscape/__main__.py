"""`python -m earscape`."""

from earscape.cli.main import main

main()
