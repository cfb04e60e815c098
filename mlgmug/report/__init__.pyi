from ._findings import check as check
from ._page import Report as Report
from ._page import build as build
