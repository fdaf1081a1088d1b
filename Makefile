# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNELS ?= 6.12 $(if $(TESTS),6.1,6.12-queues 6.12-connectx-subset 6.1-subset)
JOBS ?= 2
RELEASE = $(firstword $(shell modinfo -F vermagic ipor.ko))
VERSION = $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
TOOLS := iproute2 ipor ipor-sa packaging
MAKEFLAGS += --no-print-directory

installed_releases = $(patsubst $(DESTDIR)/lib/modules/%/updates/$1.ko,%, \
	$(wildcard $(DESTDIR)/lib/modules/*/updates/$1.ko))
remove_module = set -e; for release in $(call installed_releases,$1); do \
		rm "$(DESTDIR)/lib/modules/$$release/updates/$1.ko"; \
		$(if $(DESTDIR),,depmod $$release;) \
	done

modules: ## build ipor.ko for the running kernel, or for KDIR
	@test -d $(KDIR) || { echo "No kernel headers in $(KDIR): install them, or set KDIR."; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) ipor.ko

dropin: modules ## also build the module that stands in for ib_ipoib
	$(MAKE) -C $(KDIR) M=$(CURDIR) IPOR_DROPIN=1 ipor.ko dropin/ib_ipoib.ko

tools: ## build the plugin for ip, ipor and ipor-sa
	$(MAKE) -C tools/iproute2
	$(MAKE) -C tools/ipor
	$(MAKE) -C tools/ipor-sa ipor-sa

install: modules install-tools ## install the driver and the tools
	install -Dm 644 -t "$(DESTDIR)/lib/modules/$(RELEASE)/updates" ipor.ko
	$(if $(DESTDIR),,depmod $(RELEASE))

install-tools: tools ## install only the tools, as beside DKMS
	set -e; for tool in $(TOOLS); do $(MAKE) -C tools/$$tool install; done

install-dropin: install dropin ## install the driver and the tools, and displace ib_ipoib
	install -m 644 -t "$(DESTDIR)/lib/modules/$(RELEASE)/updates" dropin/ib_ipoib.ko
	$(if $(DESTDIR),,depmod $(RELEASE))

uninstall-dropin: ## bring the kernel's ib_ipoib back, for every kernel
	$(call remove_module,ib_ipoib)

uninstall: uninstall-dropin ## remove all that was installed, for every kernel
	set -e; for tool in $(TOOLS); do $(MAKE) -C tools/$$tool uninstall; done
	$(call remove_module,ipor)

# dpkg-buildpackage cleans its tree and writes beside it, so it gets a copy.
# The package that displaces ib_ipoib lies apart, where build/ipor-* misses it.
deb: ## build ipor-dkms and ipor-tools into build/, and ipor-dropin-dkms into build/dropin/
	rm -rf build/deb build/ipor-*.deb build/dropin/*.deb
	mkdir -p build/deb/ipor build/dropin
	cp -r $(filter-out build,$(wildcard *)) build/deb/ipor
	cd build/deb/ipor && dpkg-buildpackage --build=binary --no-sign
	mv build/deb/ipor-dkms_*.deb build/deb/ipor-tools_*.deb build
	mv build/deb/ipor-dropin-dkms_*.deb build/dropin

rpm: ## build the same as RPMs
	rm -rf build/rpm build/ipor-*.rpm build/dropin/*.rpm
	mkdir -p build/rpm/SOURCES build/dropin
	git archive --prefix=ipor-$(VERSION)/ -o build/rpm/SOURCES/ipor-$(VERSION).tar HEAD
	rpmbuild -bb $(RPMFLAGS) -D '_topdir $(CURDIR)/build/rpm' -D 'ipor_version $(VERSION)' \
		tools/packaging/ipor.spec
	mv build/rpm/RPMS/*/ipor-dropin-*.rpm build/dropin
	mv build/rpm/RPMS/*/ipor-*.rpm build

demo: ## show two hosts talking in each mode, and IPoR beside stock, in a guest
	@tools/lab --connectx 2 --icount tools/demo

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
	@sed -n '/^[a-z]/s/:.*## /\t/p' Makefile | expand -t 18

.PHONY: modules dropin tools install install-tools install-dropin uninstall-dropin uninstall \
	deb rpm demo test test-debug test-install test-all lint bench clean help
