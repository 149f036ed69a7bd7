# SPDX-License-Identifier: GPL-2.0
# For .github/workflows/. The runner has perfproof installed and reaches the boards by ssh, and the
# repository holds boards.txt and the files of known failures.
name: perfproof
on:
  schedule:
    - cron: "0 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: boards
jobs:
  boards:
    runs-on: self-hosted
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v4
      - run: perfproof run --boards boards.txt -o out --format table --report junit=junit.xml --report html=lab.html
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: perfproof
          retention-days: 30
          path: |
            lab.html
            junit.xml
            out
