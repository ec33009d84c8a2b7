title: micromamba
summary: A conda environment in /opt/conda, made by micromamba, whose version this is.
order: 99
prefix: /opt/conda
route: installer
url: https://github.com/mamba-org/micromamba-releases/releases/download/{version}-0/micromamba-{platform}.tar.bz2
platforms: {x86_64: linux-64, aarch64: linux-aarch64}
option_groups: [archive]
options:
  channels:
    description: Names or URLs, the first with the highest priority. By default conda-forge.
    type: array
    minItems: 1
    items: {type: string, pattern: '^[A-Za-z0-9][A-Za-z0-9_.:/%~+@-]*$', errorHelp: write a channel's name or URL}
  packages:
    description: Match specifications, such as `numpy>=1.26`.
    type: array
    items:
      type: string
      pattern: '^[A-Za-z0-9_][^\x00-\x1f\x7f{}]*$'
      errorHelp: write one package an item, such as "numpy>=1.26"
  environment:
    description: An environment file in the spec's folder.
    type: string
    pattern: '^(?!/)(?!(.*/)?\.\./)[^\x00-\x1f\x7f"''`$\\*?\[{},]+\.ya?ml$'
    errorHelp: name a .yml or .yaml file inside the spec's folder, without quotes, commas or wildcards
sources:
  - https://github.com/mamba-org/micromamba-releases/blob/03cf5dfce6/fetch_release.py
  - https://github.com/conda-forge/micromamba-feedstock
releases:
  - version: "2.9.0"
    sha256: 8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd
    sha256_aarch64: e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f
