# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y += -I$(obj) -I$(src)/include -I$(src)/ulp \
	-idirafter $(src)/include/compat/missing

obj-m += ipor.o
ipor-y := $(addprefix net/, dropin.o dropin_netlink.o ethtool.o genl.o header.o \
	main.o netdev.o netlink.o options.o sriov.o stats.o sysfs.o vendor.o)

# The layers, from the top. Each uses only those below it.
ipor-y += $(addprefix ulp/link/, announce.o device.o link.o rdma_cm.o state.o \
	underlay.o xmit.o)
ipor-y += $(addprefix ulp/dest/, group.o hold.o path.o peer.o request.o table.o)
ipor-y += $(addprefix ulp/rc/, bulk.o conn.o credits.o gro.o handshake.o \
	hello.o lane.o order.o peer.o qp.o quota.o rc.o rx.o tunnel.o tx.o watchdog.o)
ipor-y += $(addprefix ulp/ud/, datapath.o tx.o ud.o vendor.o vendor_open.o \
	vendor_rx.o vendor_tx.o)
ipor-y += $(addprefix ulp/ud/, verbs.o verbs_rings.o verbs_rx.o)
ipor-y += $(addprefix ulp/io/, fraglist.o ip.o moderation.o queue.o rq.o rx.o \
	sq.o traffic.o tx.o xdp.o)
ipor-y += $(addprefix ulp/fabric/, binding.o classify.o fabric.o ib_sa.o \
	ipor_sa.o local.o mad.o mcast.o port_info.o roce.o sa_record.o)
ipor-y += $(addprefix ulp/core/, ah.o counters.o ctx.o limits.o port.o \
	quirks.o trace.o worker.o)

# Installing this one displaces the kernel's ib_ipoib, so it must be asked for.
ifdef IPOR_DROPIN
obj-m += dropin/
endif

ifdef IPOR_TEST_MODULES
obj-m += lab/softib/
obj-$(if $(CONFIG_KUNIT),m) += selftests/kunit/
endif

# OFED and DOCA replace the kernel's RDMA modules, with structs of their own.
# Its RPMs serve later kernels too, through weak-updates.
OFED_DIR ?= $(firstword $(wildcard $(addprefix /usr/src/ofa_kernel/, \
	$(shell uname -m)/$(KERNELRELEASE) $(KERNELRELEASE) $(if $(wildcard \
	/lib/modules/$(KERNELRELEASE)/weak-updates/mlnx-ofa_kernel),default))))
ifneq ($(OFED_DIR),)
# OFED's uapi headers must not hide the kernel's internal ones of the same name.
NOSTDINC_FLAGS += -I$(OFED_DIR)/include -I$(srctree)/include \
	-I$(OFED_DIR)/include/uapi
subdir-ccflags-y += -include $(OFED_DIR)/include/linux/compat-2.6.h \
	-DIPOR_OFED_DIR='"$(OFED_DIR)"'
KBUILD_EXTRA_SYMBOLS += $(OFED_DIR)/Module.symvers
endif

# Naming the kernel in the command makes it run again for another one.
quiet_cmd_probe = PROBE   $@$(if $(OFED_DIR), with $(OFED_DIR))
      cmd_probe = { LC_ALL=C $(CC) $(c_flags) -Wno-error \
	$(call cc-option,-ferror-limit=0) -fsyntax-only $< 2>&1 || true; } | \
	awk -f $(src)/include/compat/probes.awk $< - >$@; \
	: $(KERNELRELEASE) $(abspath $(objtree))

targets += probed.h
# On Linux 6.1 it would inherit this from whichever target asks first.
$(obj)/probed.h: part-of-module := y
$(obj)/probed.h: $(addprefix $(src)/include/compat/probes., c awk) \
		$(objtree)/include/generated/autoconf.h \
		$(OFED_DIR:%=%/Module.symvers) FORCE
	$(call if_changed,probe)

$(addprefix $(obj)/, $(ipor-y) lab/softib selftests/kunit): | $(obj)/probed.h
