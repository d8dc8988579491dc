name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      TEST_CORPORA: corpora
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          key: data-${{ hashFiles('trainer/corpora/sources.toml', 'tests/services/pom.xml') }}
          path: |
            corpora
            ~/.cache/huggingface
            ~/.cache/elek-tests
      # Docker runs here, so tests use containers. Those that kill a server need a local one.
      - run: sudo apt-get update && sudo apt-get install -y redis-server postgresql maven
      - run: make lint
      - run: make test

  image:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: docker build --tag elek .
      - run: docker run --rm elek demo
