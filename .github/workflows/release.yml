name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  packages:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The binary needs at least the C library that it was built with, so it is built on Debian 12.
    container: rust:1.95-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: scripts/package
      - name: Install the package, and check that it is the tag's version
        run: |
          apt-get update
          apt-get install --yes ./dist/*.deb
          test "$(duan --version)" = "duan ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.runner }}
          path: dist/

  container:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
      - run: docker build --file deploy/Dockerfile --tag "duan:$VERSION" .
      - name: Start the container, and wait until it is ready
        run: |
          docker run --detach --publish 127.0.0.1:8080:8080 --env DUAN_OUTBOUND=off "duan:$VERSION"
          curl --fail --retry 20 --retry-delay 1 --retry-all-errors http://127.0.0.1:8080/-/ready
      - name: Save the image
        shell: bash
        run: |
          mkdir dist
          docker save "duan:$VERSION" | gzip >"dist/duan-$VERSION-$(uname -m)-container.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: container-${{ matrix.runner }}
          path: dist/

  publish:
    needs: [test, packages, container]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: sha256sum duan* >SHA256SUMS
        working-directory: dist
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          changelog=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag \
            --title "Duan ${GITHUB_REF_NAME#v}" --notes "Read the [changelog]($changelog) before you upgrade."
