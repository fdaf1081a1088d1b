# SPDX-License-Identifier: GPL-2.0
# The lab adds this to its copy of each Kbuild file. Most of the compiler's time
# goes into the kernel's headers, so it parses them once for each module.

precompiled_h := $(basename $(lastword $(MAKEFILE_LIST))).h

quiet_cmd_precompile = PCH     $@
      cmd_precompile = cp $< $(basename $@); \
	$(CC) $(c_flags) -x c-header -o $@ $(basename $@)

# A file with its own pr_fmt must define that before any header.
precompiled_users = $(patsubst %.c,%.o, \
	$(shell grep -L 'define pr_fmt' $(addprefix $(obj)/, $($1-y:.o=.c))))

# GCC takes a precompiled header only as the first that is included, and only
# with the macros that it was compiled with.
define precompile
targets += $1-headers.h.gch
$(obj)/$1-headers.h.gch: part-of-module := y
$(obj)/$1-headers.h.gch: modname := $1
$(obj)/$1-headers.h.gch: $(precompiled_h) FORCE
	$$(call if_changed_dep,precompile)

$(obj)/$1-headers.h.gch $(precompiled_users): private basename_flags :=
$(precompiled_users): $(obj)/$1-headers.h.gch
$(precompiled_users): private NOSTDINC_FLAGS += -Winvalid-pch -include $(obj)/$1-headers.h
endef

# That pays from about the sixth file.
$(foreach module, $(basename $(filter %.o, $(obj-m))), \
	$(if $(word 6, $($(module)-y)), $(eval $(call precompile,$(module)))))
