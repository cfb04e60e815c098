"""`python -m mlgmug.analysis [NAME...]` runs the analyses at full size."""

from ._full_size import main

raise SystemExit(main())
