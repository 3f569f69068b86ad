# What the tests and the linters need:
#   micromamba create --yes --prefix DIR --file clients/python/environment.yml
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11.17
  - httpx=0.28.1
  - fsspec=2026.9.0
  - pandas=3.0.6
  - pytest=9.1.1
  - hatchling=1.32.4
  - pip=26.2.1
  - mypy=2.3.0
  - ruff=0.16.9
