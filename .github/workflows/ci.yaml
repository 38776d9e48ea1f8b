name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - uses: actions/setup-go@v6
      with: {go-version-file: go.mod}
    # The lab installs etcd, Kubernetes, Helm and Prometheus with it.
    - uses: mamba-org/setup-micromamba@v2
    - run: .ci/run

  # Builds what a release needs, and publishes none of it.
  dist:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v5
      with: {persist-credentials: false}
    - uses: actions/setup-go@v6
      with: {go-version-file: go.mod}
    - uses: mamba-org/setup-micromamba@v2
    - run: make dist VERSION="$GITHUB_REF_NAME"
    - run: cat dist/checksums.txt
    - run: docker build --build-arg VERSION="${GITHUB_REF_NAME#v}" --tag "bellows:${GITHUB_REF_NAME#v}" .
    - run: docker run --rm "bellows:${GITHUB_REF_NAME#v}" version
