from ._eigengap import eigengap as eigengap
from ._modularity import communities as communities
from ._number import rank_numbers as rank_numbers
from ._spectral import spectral as spectral
from ._spectral import spectral_embedding as spectral_embedding
from ._tree import Tree as Tree
from ._tree import fine_partitions as fine_partitions
from ._tree import grow_tree as grow_tree
