name: Studies

on:
  schedule:
    - cron: "17 2 * * 6"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  study:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        target: [calibration, cryptrisc, gf256, hac, masked_alu, opentitan, pqc, zkne, test-long, test-peers, bench, bench-dashboard, fuzz]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cache/leakline/toolchain
          key: test-toolchain-${{ hashFiles('pipeline/leakline/tools/toolchain.py') }}
      - if: matrix.target == 'fuzz'
        run: cargo install --locked cargo-fuzz
      - if: matrix.target == 'test-peers'
        run: sudo apt-get update -qq && sudo apt-get install -qq iverilog
      # Naming the shell turns on pipefail.
      - shell: bash
        env:
          TARGET: ${{ matrix.target }}
        run: make "$TARGET" 2>&1 | tee "$TARGET.log"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: |
            ${{ matrix.target }}.log
            pipeline/native/fuzz/artifacts
