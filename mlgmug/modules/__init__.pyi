from ._enrichment import enrichment as enrichment
from ._gene_sets import match_gene_sets as match_gene_sets
from ._gene_sets import read_gene_sets as read_gene_sets
from ._knowledge import go_annotation as go_annotation
