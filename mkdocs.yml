# `make site` builds the manual into build/site. The site works from disk, and makes no network request.
site_name: rekeysim
site_description: Simulation of IPsec tunnels that are keyed by quantum key distribution
site_dir: build/site

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  icon:
    logo: material/key-variant
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - navigation.tabs
    - navigation.tabs.sticky
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark colours}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light colours}

extra_css: [assets/site.css]
extra_javascript: [assets/search.js]
extra:
  polyfills: [assets/iframe-worker.js]

plugins:
  - search:
      # Brackets, dots and underscores divide words too, so that `rekeying.keyInterval` is found by its end.
      separator: '[\s\-_,:;=\[\]()"`/*]+|\.(?!\d)|&[lg]t;'
  - offline
hooks: [tools/site_hooks.py]

# These make the pages read as they do on GitHub, with the same anchors and escapes.
markdown_extensions:
  - pymdownx.escapeall
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home: README.md
  - Tutorial: tutorial.md
  - How-to guides:
      - Set up:
          - guides/install.md
          - guides/omnetpp.md
      - Run and analyse:
          - guides/sweeps.md
          - guides/results.md
          - guides/figures.md
          - guides/capture.md
      - Size a tunnel:
          - guides/plan.md
          - guides/rare-events.md
          - guides/trains.md
      - Build a network:
          - guides/network-tables.md
          - guides/networks.md
      - Change the code:
          - guides/regression.md
          - guides/adding-a-protocol.md
  - Models:
      - Rapid Rekeying:
          - models/rapid-rekeying.md
          - models/formula.md
          - models/experiments.md
      - IKEv2 and its extensions:
          - models/ikev2.md
          - models/strongswan.md
          - models/hybrid-keys.md
          - models/ppk.md
          - models/ipseq.md
      - Other protocols:
          - models/mkmp.md
          - models/encryptors.md
      - Comparison:
          - models/comparison.md
      - Key supply:
          - models/keys.md
          - models/key-stores.md
          - models/key-networks.md
      - Hosts and links:
          - models/ipsec.md
          - models/gateways.md
          - models/linux-tcp.md
          - models/restarts.md
  - Reference:
      - glossary.md
      - Commands and API:
          - reference/commands.md
          - Python API: reference/python.md
          - reference/make.md
      - Input:
          - reference/ini-files.md
          - Modules and parameters: reference/parameters.md
      - Output:
          - reference/metrics.md
          - Scalars and vectors: reference/scalars.md
          - reference/statistics.md
      - Evidence:
          - reference/validation.md
          - reference/testbed.md
          - reference/papers.md
      - Engines:
          - reference/engines.md
          - reference/run-plans.md
