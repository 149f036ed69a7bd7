# SPDX-License-Identifier: GPL-2.0
# A .gitlab-ci.yml for a nightly schedule. The runner has perfproof installed and reaches the boards
# by ssh, and the repository holds boards.txt and the files of known failures.
perfproof:
  tags: [lab]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: boards
  timeout: 4h
  script:
    - perfproof run --boards boards.txt -o out --format table --report junit=junit.xml --report html=lab.html
  artifacts:
    when: always
    expire_in: 30 days
    paths: [lab.html, out]
    reports:
      junit: junit.xml
