site_name: Kortspel
strict: true
use_directory_urls: false
exclude_docs: |
  /*.py
  __pycache__/
hooks: [docs/site_hooks.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  palette: {primary: teal, accent: teal}
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [envs, agents, train]
          options:
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - index.md
      - tutorial.md
      - glossary.md
  - Games:
      - games/stop_the_bus.md
      - games/banka_baver.md
      - games/minibus.md
  - Guides:
      - guides/install.md
      - Training:
          - guides/train.md
          - guides/sweep.md
          - guides/own_network.md
          - guides/own_loss.md
      - Your own code:
          - guides/gymnasium.md
          - guides/pettingzoo.md
          - guides/batch.md
          - guides/openspiel.md
          - guides/own_agent.md
          - guides/save_and_export.md
          - guides/memory.md
          - guides/text.md
          - guides/records.md
      - Measuring:
          - guides/benchmark.md
          - guides/score.md
          - guides/compare.md
          - guides/search.md
          - guides/exploit.md
          - guides/cores.md
      - guides/play.md
  - Reference:
      - reference/environments.md
      - reference/observations.md
      - reference/observations_stop_the_bus.md
      - reference/observations_banka_baver.md
      - reference/agents.md
      - reference/networks.md
      - reference/config.md
      - reference/suite.md
      - reference/statistics.md
      - reference/commands.md
      - reference/files.md
      - reference/limits.md
      - Python API:
          - reference/api/games.md
          - reference/api/envs.md
          - reference/api/agents.md
          - reference/api/training.md
          - reference/api/results.md
  - Results:
      - results/baselines.md
      - results/pretrained.md
      - results/minibus.md
      - results/speed.md
      - results/lessons.md
      - results/table.md
  - Design:
      - design/architecture.md
      - design/search.md
      - design/contributing.md
