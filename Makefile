# SPDX-License-Identifier: GPL-2.0

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNELS ?= 6.12 6.1
JOBS ?= 2
RELEASE = $(firstword $(shell modinfo -F vermagic ipor.ko))
MAKEFLAGS += --no-print-directory

modules: ## build ipor.ko for the running kernel, or for KDIR
	@test -d $(KDIR) || { echo "No kernel headers in $(KDIR): install them, or set KDIR."; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

install: modules ## install the driver, the plugin for ip and ipor-sa
	install -Dm 644 -t $(DESTDIR)/lib/modules/$(RELEASE)/updates ipor.ko
	$(if $(DESTDIR),,depmod $(RELEASE))
	$(MAKE) -C tools/iproute2 install
	$(MAKE) -C tools/ipor-sa install

demo: ## show two hosts talking in each mode, in a guest
	@tools/lab tools/demo

test: ## run the selftests in guests; narrow with KERNELS=6.1 or TESTS=mtu[:CASE]
	@tools/lab.d/run-tests $(JOBS) "$(KERNELS)" $(TESTS)

test-debug: ## the same on a kernel with KASAN, lockdep, kmemleak and KUnit
	@tools/lab.d/run-tests $(JOBS) debug $(TESTS)

lint: ## check style and types
	@tools/lint

bench: ## compare IPoR with ib_ipoib, in guests
	@tools/bench/bench

clean: ## remove what was built, but not the lab's kernels
	rm -rf build
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' \
		-o -name '*.mod.c' -o -name '.*.cmd' -o -name Module.symvers \
		-o -name modules.order \) -exec rm {} +
	for dir in $(dir $(wildcard tools/*/Makefile)) selftests; do $(MAKE) -C $$dir clean; done

help: ## list these targets
	@sed -n '/^[a-z]/s/:.*## /\t/p' Makefile | expand -t 13

.PHONY: modules demo test test-debug lint bench install clean help
