name: GPU

# Only by hand, so that a pull request never runs on a private machine.
on: workflow_dispatch

permissions:
  contents: read

env:
  OPT_OUT_TRACKING: "true"
  # A Python with PyTorch on the runner, to time the layer beside. It is optional.
  PYTHON: ${{ vars.GPU_PYTHON }}

jobs:
  gpu:
    runs-on: [self-hosted, linux, x64]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-java@v6
        with:
          distribution: temurin
          java-version: 25
      - run: source .ci/toolchain && dirname "$(command -v mvn)" >>"$GITHUB_PATH"
      - run: ./synod setup cuda
      - run: benchmarks/run cuda >cuda.json
      - run: ./synod bench kernels models scaling --json --report bench.html >bench.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: bench
          path: |
            cuda.json
            bench.*
