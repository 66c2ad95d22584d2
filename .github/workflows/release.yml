# Tests and packages batas on each platform. A version tag also drafts a release; publishing it,
# and publishing to npm, crates.io and the MCP registry, are left to a person.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Prepare for a static build
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          rustup target add "$(uname -m)-unknown-linux-musl"
      - run: cargo test --workspace --locked
      - name: Build the packages
        run: >-
          python packaging/build
          --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          --server-name "io.github.$GITHUB_REPOSITORY_OWNER/batas"
          --npm-name "$NPM_NAME"
        env:
          NPM_NAME: ${{ vars.NPM_NAME || 'batas' }}
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: ls "dist/batas-${GITHUB_REF_NAME#v}.tgz"
      - if: runner.os != 'Windows'
        run: packaging/verify archive npm mcpb
      - name: Check the program on an old and on a small Linux
        if: runner.os == 'Linux'
        run: |
          cp target/*/dist/batas "$RUNNER_TEMP/batas"
          for image in debian:11-slim alpine:3; do
            docker run --rm --volume "$RUNNER_TEMP/batas:/batas:ro" "$image" /batas check
          done
      - if: runner.os == 'Windows'
        run: target/x86_64-pc-windows-msvc/dist/batas check
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag batas .
      - run: docker run --rm batas check

  draft:
    if: github.ref_type == 'tag'
    needs: [package, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Draft the release
        # Every platform builds the launcher and server.json; Linux's copies are kept.
        run: |
          mkdir dist
          cp built/ubuntu-24.04/* dist
          for file in built/*/*; do
            [ -e "dist/${file##*/}" ] || cp "$file" dist
          done
          cd dist
          rm SHA256SUMS
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./* ../SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
