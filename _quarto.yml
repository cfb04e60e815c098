project:
  type: website
  render:
    - index.qmd
    - CONTRIBUTING.md
    - CHANGELOG.md
    - docs/*.qmd
    - docs/api/*.qmd
    - nbs/*/**/*.ipynb

# Pages show the outputs that the notebooks have stored.
execute:
  enabled: false
ipynb-filters:
  - scripts/site_filter.py
filters:
  - scripts/alt_text.lua

format:
  html:
    css: docs/site.css
    include-after-body: docs/_search.html
    toc: true
    grid:
      sidebar-width: 280px
      body-width: 950px
    code-overflow: wrap
    tbl-colwidths: false
    # Browsers draw MathML themselves, so the book reads offline.
    html-math-method: mathml
    from: markdown+lists_without_preceding_blankline

website:
  title: mlgmug
  search: true
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 1
    contents:
      - href: index.qmd
        text: Overview
      - docs/install.qmd
      - section: Tutorials
        contents: nbs/tutorials/*.ipynb
      - section: Stage by stage
        contents:
          - nbs/chapters/mlg.ipynb
          - nbs/chapters/scmug.ipynb
          - nbs/chapters/default.ipynb
      - section: Methods
        contents:
          - section: Preparing counts
            contents:
              - nbs/source/data/cells/units.ipynb
              - nbs/source/data/cells/design.ipynb
              - nbs/source/data/cells/cells.ipynb
              - nbs/source/data/cells/genes.ipynb
              - nbs/source/data/linear/algebra.ipynb
              - nbs/source/data/cells/prepare.ipynb
          - section: Views
            contents:
              - nbs/source/views/view.ipynb
              - nbs/source/views/pca.ipynb
              - nbs/source/views/nmf.ipynb
              - nbs/source/views/cnmf.ipynb
              - nbs/source/views/cca.ipynb
              - nbs/source/views/inmf.ipynb
              - nbs/source/views/harmony.ipynb
              - nbs/source/views/lsi.ipynb
              - nbs/source/views/table.ipynb
              - nbs/source/tl/embed.ipynb
          - section: Graphs
            contents:
              - nbs/source/graph/neighbors.ipynb
              - nbs/source/graph/snn.ipynb
              - nbs/source/graph/fusion.ipynb
              - nbs/source/metrics.ipynb
              - nbs/source/simulate/sbm.ipynb
              - nbs/source/simulate/theory.ipynb
          - section: MLG
            contents:
              - nbs/source/partition/modularity.ipynb
              - nbs/source/partition/eigengap.ipynb
              - nbs/source/partition/table.ipynb
              - nbs/source/recipes/mlg.ipynb
              - nbs/source/tl/mlg.ipynb
          - section: scMUG
            contents:
              - nbs/source/modules/network.ipynb
              - nbs/source/modules/cscore.ipynb
              - nbs/source/modules/gene_sets.ipynb
              - nbs/source/modules/knowledge.ipynb
              - nbs/source/modules/enrichment.ipynb
              - nbs/source/modules/discovery.ipynb
              - nbs/source/modules/expansion.ipynb
              - nbs/source/views/likelihood.ipynb
              - nbs/source/views/autoencoder.ipynb
              - nbs/source/graph/similarity.ipynb
              - nbs/source/partition/spectral.ipynb
              - nbs/source/modules/settings.ipynb
              - nbs/source/modules/views.ipynb
              - nbs/source/modules/clustering.ipynb
              - nbs/source/recipes/scmug.ipynb
              - nbs/source/modules/ensemble.ipynb
              - nbs/source/tl/scmug.ipynb
          - section: The default recipe
            contents:
              - nbs/source/views/profiles.ipynb
              - nbs/source/views/align.ipynb
              - nbs/source/views/mismatch.ipynb
              - nbs/source/recipes/views.ipynb
              - nbs/source/graph/overlap.ipynb
              - nbs/source/graph/weights.ipynb
              - nbs/source/partition/louvain.ipynb
              - nbs/source/views/discriminant.ipynb
              - nbs/source/partition/tree.ipynb
              - nbs/source/partition/merge.ipynb
              - nbs/source/partition/consensus.ipynb
              - nbs/source/partition/splits.ipynb
              - nbs/source/partition/grow.ipynb
              - nbs/source/partition/number.ipynb
              - nbs/source/settings.ipynb
              - nbs/source/recipes/default.ipynb
              - nbs/source/tl/cluster.ipynb
          - section: Judging and editing clusters
            contents:
              - nbs/source/tl/cut.ipynb
              - nbs/source/tl/relabel.ipynb
              - nbs/source/tl/subcluster.ipynb
              - nbs/source/partition/confidence.ipynb
              - nbs/source/partition/label_tree.ipynb
              - nbs/source/recipes/judge.ipynb
              - nbs/source/tl/describe.ipynb
              - nbs/source/partition/gaps.ipynb
              - nbs/source/recipes/borders.ipynb
              - nbs/source/tl/borders.ipynb
          - section: Markers, names and condition effects
            contents:
              - nbs/source/tl/clustered.ipynb
              - nbs/source/statistics/ranks.ipynb
              - nbs/source/statistics/markers.ipynb
              - nbs/source/tl/tables.ipynb
              - nbs/source/tl/markers.ipynb
              - nbs/source/statistics/marker_lists.ipynb
              - nbs/source/statistics/cell_types.ipynb
              - nbs/source/statistics/type_odds.ipynb
              - nbs/source/statistics/known.ipynb
              - nbs/source/statistics/lineage.ipynb
              - nbs/source/statistics/halves.ipynb
              - nbs/source/statistics/naming.ipynb
              - nbs/source/tl/annotate.ipynb
              - nbs/source/statistics/samples.ipynb
              - nbs/source/statistics/inference.ipynb
              - nbs/source/statistics/dispersions.ipynb
              - nbs/source/statistics/pseudobulk.ipynb
              - nbs/source/tl/condition_de.ipynb
              - nbs/source/statistics/abundance.ipynb
              - nbs/source/tl/abundance.ipynb
              - nbs/source/tl/enrich.ipynb
              - nbs/source/tl/separating.ipynb
              - nbs/source/tl/module_activity.ipynb
          - section: Cleaning
            contents:
              - nbs/source/statistics/rough_types.ipynb
              - nbs/source/statistics/droplets.ipynb
              - nbs/source/statistics/doublets.ipynb
              - nbs/source/pp/qc.ipynb
              - nbs/source/data/cells/cycle.ipynb
              - nbs/source/pp/cell_cycle.ipynb
              - nbs/source/statistics/cycle_within.ipynb
              - nbs/source/statistics/artefacts.ipynb
              - nbs/source/statistics/quality.ipynb
              - nbs/source/tl/artefacts.ipynb
          - section: Labelling new samples
            contents:
              - nbs/source/scale/common_space.ipynb
              - nbs/source/scale/match.ipynb
              - nbs/source/scale/novelty.ipynb
              - nbs/source/scale/transfer.ipynb
              - nbs/source/tl/transfer.ipynb
          - section: Large data
            contents:
              - nbs/source/data/linear/blocks.ipynb
              - nbs/source/data/linear/columns.ipynb
              - nbs/source/data/linear/turn.ipynb
              - nbs/source/data/linear/stack.ipynb
              - nbs/source/data/cells/source.ipynb
              - nbs/source/data/cells/stream.ipynb
              - nbs/source/scale/sketch.ipynb
              - nbs/source/scale/prepare.ipynb
              - nbs/source/scale/place.ipynb
              - nbs/source/scale/regrow.ipynb
          - section: Simulated and example data
            contents:
              - nbs/source/simulate/programmes.ipynb
              - nbs/source/simulate/noise.ipynb
              - nbs/source/simulate/counts.ipynb
              - nbs/source/simulate/resample.ipynb
              - nbs/source/simulate/spike.ipynb
              - nbs/source/datasets.ipynb
          - section: Files
            contents:
              - nbs/source/data/files/text.ipynb
              - nbs/source/data/files/symbols.ipynb
              - nbs/source/data/files/annotation.ipynb
              - nbs/source/data/files/matrix_table.ipynb
              - nbs/source/data/files/metadata.ipynb
              - nbs/source/data/files/tenx.ipynb
              - nbs/source/data/files/matrices.ipynb
              - nbs/source/data/files/containers.ipynb
              - nbs/source/data/files/formats.ipynb
              - nbs/source/data/cells/measured.ipynb
              - nbs/source/data/files/folders.ipynb
              - nbs/source/data/files/samples.ipynb
              - nbs/source/data/files/join.ipynb
              - nbs/source/data/files/read.ipynb
              - nbs/source/data/files/write.ipynb
          - section: Plots and the report
            contents:
              - nbs/source/pl/colours.ipynb
              - nbs/source/pl/basics.ipynb
              - nbs/source/pl/layouts.ipynb
              - nbs/source/tl/layout.ipynb
              - nbs/source/pl/scene.ipynb
              - nbs/source/pl/graphs.ipynb
              - nbs/source/pl/modules.ipynb
              - nbs/source/pl/shares.ipynb
              - nbs/source/pl/clusters.ipynb
              - nbs/source/pl/genes.ipynb
              - nbs/source/report/findings.ipynb
              - nbs/source/report/grids.ipynb
              - nbs/source/report/digests.ipynb
              - nbs/source/report/charts.ipynb
              - nbs/source/report/prose.ipynb
              - nbs/source/report/methods.ipynb
              - nbs/source/report/page.ipynb
          - section: Options and stored results
            contents:
              - nbs/source/recipes/options.ipynb
              - nbs/source/tl/modalities.ipynb
              - nbs/source/tl/options.ipynb
              - nbs/source/recipes/result.ipynb
              - nbs/source/tl/follow.ipynb
              - nbs/source/tl/fields.ipynb
              - nbs/source/tl/stored_design.ipynb
              - nbs/source/tl/store.ipynb
              - nbs/source/tl/migrate.ipynb
          - section: The command and its plumbing
            contents:
              - nbs/source/base.ipynb
              - nbs/source/cli_output.ipynb
              - nbs/source/cli_steps.ipynb
              - nbs/source/cli_transfer.ipynb
              - nbs/source/cli_run.ipynb
              - nbs/source/cli_analysis.ipynb
              - nbs/source/cli.ipynb
              - nbs/source/demo.ipynb
          - section: What the analyses share
            contents:
              - nbs/source/analysis/inputs.ipynb
              - nbs/source/analysis/outputs.ipynb
              - nbs/source/analysis/peers.ipynb
              - nbs/source/analysis/labelling_peers.ipynb
              - nbs/source/analysis/integrators.ipynb
              - nbs/source/analysis/timing.ipynb
              - nbs/source/analysis/splits.ipynb
              - nbs/source/analysis/seurat.ipynb
              - nbs/source/analysis/charts.ipynb
              - nbs/source/analysis/layers.ipynb
              - nbs/source/analysis/stages.ipynb
              - nbs/source/analysis/scmug.ipynb
              - nbs/source/analysis/scmug_pictures.ipynb
              - nbs/source/analysis/full_size.ipynb
              - nbs/resources/gene_table.ipynb
              - nbs/resources/cell_types.ipynb
      - section: Analyses
        contents:
          - docs/figures.qmd
          - docs/claims.qmd
          - docs/datasets.qmd
          - section: MLG's figures
            contents: nbs/analyses/mlg_*.ipynb
          - section: scMUG's figures
            contents: nbs/analyses/scmug_*.ipynb
          - section: Benchmarks
            contents: nbs/analyses/benchmark_*.ipynb
      - section: Reference
        contents:
          - docs/reference.qmd
          - section: Building blocks
            contents: docs/api/*.qmd
          - docs/inputs.qmd
          - docs/naming.qmd
          - docs/testing.qmd
          - docs/cleaning.qmd
          - docs/transfer.qmd
          - docs/command.qmd
          - docs/report.qmd
      - docs/benchmarks.qmd
      - docs/scmug.qmd
      - CONTRIBUTING.md
      - CHANGELOG.md
