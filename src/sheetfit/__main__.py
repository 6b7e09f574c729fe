"""`python -m sheetfit`"""

from sheetfit.cli import main

if __name__ == "__main__":
    main()
