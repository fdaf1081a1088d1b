# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# The lines of the kernel's log that fail a case, and a run in the lab

KERNEL_REPORT='WARNING:|BUG:|UBSAN:|Oops:|Call [Tt]race:|unregister_netdevice: waiting'
