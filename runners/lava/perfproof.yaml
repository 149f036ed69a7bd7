metadata:
  format: Lava-Test Test Definition 1.0
  name: perfproof
  description: Checks that Linux perf tells the truth about time and counts on arm64.
  scope: [functional]

params:
  # The static arm64 program. With no URL it is the one on the board's PATH.
  PERFPROOF_URL: ""
  # Globs, with spaces between them.
  CASES: "*"
  # Globs of the cases that this board must not skip.
  REQUIRE: ""
  # More flags for `perfproof run`.
  FLAGS: ""

run:
  steps:
    - export PERFPROOF_URL CASES REQUIRE FLAGS
    - sh runners/lava/run.sh
