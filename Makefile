# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNELS ?= 6.12 $(if $(TESTS),6.1,6.12-queues 6.12-connectx-subset 6.1-subset)
JOBS ?= 2
RELEASE = $(firstword $(shell modinfo -F vermagic ipor.ko))
INSTALLED_RELEASES = $(patsubst $(DESTDIR)/lib/modules/%/updates/ipor.ko,%, \
	$(wildcard $(DESTDIR)/lib/modules/*/updates/ipor.ko))
VERSION = $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
TOOLS := iproute2 ipor ipor-sa packaging
MAKEFLAGS += --no-print-directory

modules: ## build ipor.ko for the running kernel, or for KDIR
	@test -d $(KDIR) || { echo "No kernel headers in $(KDIR): install them, or set KDIR."; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) ipor.ko

tools: ## build the plugin for ip, ipor and ipor-sa
	$(MAKE) -C tools/iproute2
	$(MAKE) -C tools/ipor
	$(MAKE) -C tools/ipor-sa ipor-sa

install: modules install-tools ## install the driver and the tools
	install -Dm 644 -t "$(DESTDIR)/lib/modules/$(RELEASE)/updates" ipor.ko
	$(if $(DESTDIR),,depmod $(RELEASE))

install-tools: tools ## install only the tools, as beside DKMS
	set -e; for tool in $(TOOLS); do $(MAKE) -C tools/$$tool install; done

uninstall: ## remove what those two installed, for every kernel
	set -e; for tool in $(TOOLS); do $(MAKE) -C tools/$$tool uninstall; done
	set -e; for release in $(INSTALLED_RELEASES); do \
		rm "$(DESTDIR)/lib/modules/$$release/updates/ipor.ko"; \
		$(if $(DESTDIR),,depmod $$release;) \
	done

# dpkg-buildpackage cleans its tree and writes beside it, so it gets a copy.
deb: ## build the packages ipor-dkms and ipor-tools, into build/
	rm -rf build/deb build/ipor-*.deb
	mkdir -p build/deb/ipor
	cp -r $(filter-out build,$(wildcard *)) build/deb/ipor
	cd build/deb/ipor && dpkg-buildpackage --build=binary --no-sign
	mv build/deb/ipor-dkms_*.deb build/deb/ipor-tools_*.deb build

rpm: ## build the same as RPMs, into build/
	rm -rf build/rpm build/ipor-*.rpm
	mkdir -p build/rpm/SOURCES
	git archive --prefix=ipor-$(VERSION)/ -o build/rpm/SOURCES/ipor-$(VERSION).tar HEAD
	rpmbuild -bb $(RPMFLAGS) -D '_topdir $(CURDIR)/build/rpm' -D 'ipor_version $(VERSION)' \
		tools/packaging/ipor.spec
	mv build/rpm/RPMS/*/ipor-*.rpm build

demo: ## show two hosts talking in each mode, in a guest
	@tools/lab --connectx 2 tools/demo

test: ## run the selftests in guests; choose with KERNELS=6.1 or TESTS=mtu[:CASE]
	@lab/guests/run-tests $(JOBS) "$(KERNELS) $(MORE_KERNELS)" $(TESTS)

test-debug: ## the same on a kernel with KASAN, lockdep, kmemleak and KUnit
	@lab/guests/run-tests $(JOBS) debug $(TESTS)

test-install: ## install the last commit in a guest in each way, use it and remove it
	@selftests/install/run

test-all: ## run every selftest on every kernel, and test-install; takes hours
	@selftests/install/run
	@tools/lab --every-kernel .
	@lab/guests/run-tests $(JOBS) \
		"debug debug-parallel debug-connectx 6.12 6.12-queues 6.12-connectx 6.1 6.1-connectx 7" \
		$(TESTS)
	@lab/guests/run-tests $(JOBS) "5.10-subset ofed-subset arm64-4k-subset arm64-64k-subset"

lint: ## check style and types
	@tools/lint

bench: ## compare IPoR with ib_ipoib, in guests
	@tools/bench/bench

clean: ## remove what was built, but not the lab's kernels
	rm -rf build probed.h selftests/bulk
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name Module.symvers \
		-o -name modules.order \) -exec rm {} +
	for dir in $(dir $(wildcard tools/*/Makefile lab/*/Makefile)); do $(MAKE) -C $$dir clean; done

help: ## list these targets
	@sed -n '/^[a-z]/s/:.*## /\t/p' Makefile | expand -t 15

.PHONY: modules tools install install-tools uninstall deb rpm demo test test-debug \
	test-install test-all lint bench clean help
