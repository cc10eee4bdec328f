"""`python -m ehp_sn`, which is also what torchrun starts."""

from ehp_sn.cli import main

raise SystemExit(main())
