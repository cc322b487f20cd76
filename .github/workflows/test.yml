name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  OPT_OUT_TRACKING: "true"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - run: .ci/run

  benchmark:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - run: source .ci/toolchain && dirname "$(command -v mvn)" >>"$GITHUB_PATH"
      - run: ./synod bench quick --threads 2 --baseline benchmarks/baseline.json --json --report bench.html >bench.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: bench
          path: bench.*
