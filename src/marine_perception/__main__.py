import sys

from marine_perception.cli.main import main

sys.exit(main())
