from ._neighbors import knn as knn
from ._snn import snn as snn
from ._fusion import union as union
