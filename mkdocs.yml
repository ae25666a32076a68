site_name: featqual
strict: true
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members_order: source
            docstring_options: { warn_unknown_params: false }
nav:
  - index.md
  - Guides:
      - guides/front-end.md
      - guides/transcripts.md
      - guides/layers.md
      - guides/channel.md
      - guides/keywords.md
      - guides/speakers.md
      - guides/tuning.md
      - guides/papers.md
  - Your data:
      - corpora.md
      - transcripts.md
      - formats.md
      - audio.md
      - copies.md
  - Methods:
      - choosing.md
      - judge.md
      - cnn.md
      - features.md
      - spectra.md
      - stored.md
      - conditions.md
      - measures.md
      - normalisers.md
      - detection.md
      - statistics.md
  - Reference:
      - reports.md
      - python.md
      - plugins.md
      - large-runs.md
      - cli.md
      - api.md
      - file-format.md
      - glossary.md
  - For contributors:
      - speed.md
      - architecture.md
