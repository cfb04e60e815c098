from ._cca import cca as cca
from ._cnmf import cnmf as cnmf
from ._harmony import harmony as harmony
from ._inmf import inmf as inmf
from ._pca import pca as pca
from ._table import VIEWS as VIEWS
from ._table import Fitter as Fitter
from ._view import View as View
