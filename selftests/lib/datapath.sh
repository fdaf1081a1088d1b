# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of both vendors' datapaths share. Host a has an IPoR link on one.

# datapath LINK [HOST]: "vendor offered", "verbs taken" and so on
datapath()
{
	local shown

	shown=$(${2:+on "$2"} ipor show "$1")
	[[ $shown =~ \ datapath\ ([a-z]+)\ datapath_reason\ ([a-z-]+) ]]
	echo "${BASH_REMATCH[*]:1}"
}

# udp_counter HOST NAME, as in UdpNoPorts
udp_counter()
{
	on "$1" nstat -asz "$2" | awk 'NR == 2 { print $2 }'
}

# keep_quiet HOST PEER: neither sends the other anything unasked.
keep_quiet()
{
	local host far

	for host in "$@"; do
		far=$1
		[[ $host != "$1" ]] || far=$2
		on "$host" sysctl -q net.ipv6.conf.ib0.disable_ipv6=1
		ip_on "$host" neighbour replace "${IP4[$far]}" dev ib0 lladdr "$(link_attr "$far" address)"
	done
}

# send_segments TO COUNT: that many packets, which the link splits into 60 each
send_segments()
{
	on a python3 -IS - "${IP4[$1]}" "$2" <<-EOF
		import socket, sys
		SO_SNDBUFFORCE, UDP_SEGMENT = 32, 103
		end = socket.socket(type=socket.SOCK_DGRAM)
		end.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, 1 << 24)
		end.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, 100)
		for _ in range(int(sys.argv[2])):
		    end.sendto(bytes(6000), (sys.argv[1], 9))
	EOF
}

# The stack runs a program for a's link, which keeps its datapath and its address.
xdp_is_generic()
{
	local address object=(object "$SELFTESTS/xdp.bpf.o" program linear)

	address=$(link_attr a address)
	refuses 'native mode' ip_on a link set ib0 xdpdrv "${object[@]}"
	ip_on a link set ib0 xdp "${object[@]}"
	expect "$(ip_on a link show ib0)" =~ xdpgeneric
	talk a b
	exchange a b 256K
	expect "$(datapath ib0 a) $(link_attr a address)" = "vendor offered $address"
}
