# The manual. Build it with `python scripts/build_manual.py`, which first gathers its pages into `docs_dir`.
site_name: Mercer
docs_dir: target/manual
# With links to files, and not to folders, the pages open straight from the disk too.
use_directory_urls: false
strict: true

theme:
  name: readthedocs
  # The highlighter would come from another host.
  highlightjs: false
extra_css: [docs/manual.css]

markdown_extensions:
  - toc:
      permalink: true
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_section_style: list
            # The reader does not see the constructors that `@parameters` writes, so a test checks them instead.
            docstring_options: { warn_unknown_params: false, warn_missing_types: false }
            extensions: [scripts/grouped_parameters.py]
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false

validation:
  absolute_links: warn
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn

nav:
  - README.md
  - Tutorials:
      - docs/tutorials/cytometry.md
      - docs/tutorials/spectra.md
      - docs/tutorials/tables.md
      - docs/tutorials/scikit-learn.md
  - Guides:
      - docs/data.md
      - docs/command.md
      - docs/views.md
      - docs/python.md
      - docs/evaluation.md
      - docs/reports.md
      - docs/learners.md
      - docs/survival.md
      - docs/gpu.md
      - docs/libsvm.md
  - Kinds of data:
      - docs/distributions.md
      - docs/cytometry.md
      - docs/cohorts.md
      - docs/signals.md
      - docs/tables.md
      - docs/molecules.md
      - docs/strings-graphs-trees.md
  - Reference:
      - reference/command.md
      - reference/python.md
      - reference/embeddings.md
      - reference/kernels.md
      - docs/glossary.md
      - docs/theory.md
      - docs/benchmarks.md
      - examples/README.md
  - The project:
      - CHANGELOG.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - .fuzz/README.md
# MkDocs leaves out hidden folders unless it is told to keep them.
exclude_docs: "!/.fuzz"
