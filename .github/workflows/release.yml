name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        # Each platform is named as Node names it, which is how the extension finds its binary.
        # The older Ubuntu keeps the binary's glibc requirement low.
        include:
          - { os: ubuntu-22.04, platform: linux-x64, binary: interlock }
          - { os: ubuntu-22.04-arm, platform: linux-arm64, binary: interlock }
          - { os: macos-15-intel, platform: darwin-x64, binary: interlock }
          - { os: macos-latest, platform: darwin-arm64, binary: interlock }
          - { os: windows-latest, platform: win32-x64, binary: interlock.exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95.0 --profile minimal
      - run: cargo +1.95.0 build --release --locked --package interlock-cli
      - run: ./target/release/${{ matrix.binary }} explain "git status"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/release/${{ matrix.binary }}
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - uses: actions/download-artifact@v5
        with:
          path: target/binaries
      - run: rustup toolchain install 1.95.0 --profile minimal
      - run: cargo +1.95.0 xtask dist --binaries target/binaries
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cd target/dist
          for folder in package/bin/*; do
            tar -czf "interlock-${folder##*/}.tar.gz" -C package LICENSE-APACHE LICENSE-MIT THIRD-PARTY.txt -C "../$folder" .
          done
          sha256sum ./*.tgz ./*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*.tgz ./*.tar.gz SHA256SUMS
