name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  dist:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: make dist demo
      - run: npm install --global --offline --prefix "$RUNNER_TEMP/npm" dist/*.tgz
      - run: '"$RUNNER_TEMP/npm/bin/maestro-hooks" doctor'
      - uses: actions/upload-artifact@v4
        with:
          name: maestro-hooks-${{ matrix.os }}
          path: dist/*gz

  publish:
    if: github.ref_type == 'tag'
    needs: dist
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: built
      # Every platform has packed the same main package, of which one copy stays.
      - run: mkdir release && find built -type f -exec cp {} release \;
      - run: test -f "release/maestro-hooks-${GITHUB_REF_NAME#v}.tgz"
      - run: sha256sum -- *gz >SHA256SUMS
        working-directory: release
      - run: gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
