name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    container: node:20-bookworm
    timeout-minutes: 45
    # Together these run every slow test and the whole gate.
    strategy:
      fail-fast: false
      matrix:
        share: [1, 2, 3, 4]
    env:
      SHARE: ${{ matrix.share }}/4
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          bash .ci/run

  # The commands that users run, on the other systems and versions of Node. These runners may have no WebGPU adapter.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: windows-latest, node: 20 }
          - { os: windows-latest, node: 26 }
          - { os: macos-latest, node: 24 }
          - { os: ubuntu-24.04-arm, node: 24 }
          - { os: ubuntu-latest, node: 22 }
          - { os: ubuntu-latest, node: 26 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - run: node scripts/test.js test/harness/report replay
      - run: node scripts/test.js test/harness/isolation own-process
      - run: node dist/harness/cli/main.js test --backend wasm --quick
      - run: node dist/harness/cli/main.js test test/kernels/good --backend wasm
      - run: node dist/harness/cli/main.js bench wasm_f32_4x8_relaxed test/kernels/good/clamp_f32_2x4 --shape 64x64x64
      - name: Gate a changed kernel against its base
        run: |
          echo '// changed' >> test/kernels/good/clamp_f32_2x4.ts
          node dist/harness/cli/main.js gate test/kernels/good/clamp_f32_2x4 --base HEAD --repeat 1 --threshold 50
