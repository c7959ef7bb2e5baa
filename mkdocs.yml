site_name: puzzlekit
use_directory_urls: false
exclude_docs: "*.py"
theme:
  name: material
  font: false
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/fence_examples.py]
            show_source: false
            show_root_heading: true
            separate_signature: true
            filters: ["!^_"]
            docstring_options: { warnings: false }
nav:
  - index.md
  - tutorial.md
  - puzzles.md
  - adopting.md
  - catalogue.md
  - planning.md
  - whole-space.md
  - engines.md
  - quick.md
  - disk.md
  - pieces.md
  - grading.md
  - reading.md
  - proofs.md
  - certificates.md
  - viewing.md
  - experiments.md
  - results.md
  - mathematics.md
  - performance.md
  - commands.md
  - api.md
  - architecture.md
