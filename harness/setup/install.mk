# SPDX-License-Identifier: GPL-2.0
# make install (PREFIX, DESTDIR), make uninstall, make deb, and make dist for a board.

.PHONY: install uninstall deb dist

PREFIX ?= /usr/local
# Through the environment, so that no character in a path means anything to the shell.
install uninstall: export INSTALL_ROOT := $(DESTDIR)$(PREFIX)
INSTALLED := build/perfproof build/arm64/perfproof build/perfproof.1

build/perfproof.1: build/perfproof
	$(call say,MAN) $< manual >$@

# A staged install is for another machine, so it adds no package to this one.
install: $(INSTALLED) | $(if $(DESTDIR),,packages-run)
	@harness/setup/install.sh "$$INSTALL_ROOT"

uninstall:
	@harness/setup/install.sh --remove "$$INSTALL_ROOT"

deb: $(INSTALLED) | packages-deb
	@harness/setup/deb.sh $(VERSION)

DIST := perfproof-$(VERSION)-arm64
dist: build/arm64/perfproof build/perfproof.1
	@rm -rf build/$(DIST) && mkdir build/$(DIST) && cp $^ README.md build/$(DIST)
	@harness/setup/notices.sh build/$(DIST)
	@tar -C build --owner=0 --group=0 --sort=name -czf build/$(DIST).tar.gz $(DIST)
	@echo build/$(DIST).tar.gz
