from ._counts import counts as counts
