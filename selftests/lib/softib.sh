# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The adapters of lib/subnet.sh, from softib.

SOFTIB=/sys/kernel/debug/softib
DEVICE=([a]=softib0 [b]=softib1 [c]=softib2 [sm]=softib3 [standby]=softib4)

# add_adapters [PARAMETER...]: softib's own
add_adapters()
{
	modprobe softib hcas=4 "$@"
	defer unload softib
}

port_counter()
{
	port_attr "$1" "hw_counters/$2"
}

# set_port NODE link|frozen|hold_mads|drop_packets|drop_mads VALUE
set_port()
{
	write "$SOFTIB/${DEVICE[$1]}/1/$2" "$3"
}

# set_plugged NODE 0|1
set_plugged()
{
	write "$SOFTIB/${DEVICE[$1]}/plugged" "$2"
}

# cqs NODE: the numbers of IPoR's CQs on its adapter, oldest first
cqs()
{
	rdma resource show cq dev "${DEVICE[$1]}" | sed -nE 's/.* cqn ([0-9]+) .*\[ipor\].*/\1/p'
}

# fail_cq HOST NUMBER: that CQ fails under the case's traffic, and the link replaces it.
fail_cq()
{
	write "$SOFTIB/${DEVICE[$1]}/fail_cq" "$2"
	wait_for lacks_cq "$@"
}

lacks_cq()
{
	! cqs "$1" | grep -x "$2"
}

# softib has none.
without_enhanced_ipoib()
{
	:
}
