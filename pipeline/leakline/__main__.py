"""``python -m leakline``"""

import sys

from leakline.cli import main

if __name__ == "__main__":
    sys.exit(main())
