from ._modularity import communities as communities
from ._spectral import spectral as spectral
