from ._abundance import abundance_test as abundance_test
from ._markers import Expression as Expression
from ._markers import marker_table as marker_table
from ._pseudobulk import differential_expression as differential_expression
from ._pseudobulk import pseudobulk as pseudobulk
from ._ranks import rank_test as rank_test
from ._samples import build_model as build_model
from ._samples import find_samples as find_samples
