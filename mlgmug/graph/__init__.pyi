from ._fusion import fuse as fuse
from ._fusion import union as union
from ._neighbors import knn as knn
from ._similarity import global_similarity as global_similarity
from ._similarity import local_similarity as local_similarity
from ._similarity import neighbor_similarity as neighbor_similarity
from ._snn import snn as snn
from ._weights import weighted_fusion as weighted_fusion
