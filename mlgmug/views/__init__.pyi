from ._view import View as View
from ._table import VIEWS as VIEWS
from ._table import fit_view as fit_view
