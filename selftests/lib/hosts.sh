# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Hosts a, b and c: a network namespace each, with one link named ib0, on any
# fabric. Host a has 192.0.2.1 and 2001:db8::1, and so on.

declare -A NUMBER=([a]=1 [b]=2 [c]=3)
# shellcheck disable=SC2034
declare -A IP4=([a]=192.0.2.1 [b]=192.0.2.2 [c]=192.0.2.3)
# shellcheck disable=SC2034
declare -A IP6=([a]=2001:db8::1 [b]=2001:db8::2 [c]=2001:db8::3)
ETHERNET=(203.0.113.3 2001:db8:1::3)
HOSTS=()
TRANSFERS=0

# on HOST COMMAND...
on()
{
	case $2 in
	ethtool | nstat | ping | socat | ss | sysctl | tc) on_network "$@" ;;
	*) ip netns exec "ipor-$1" "${@:2}" ;;
	esac
}

# on_network HOST COMMAND...: it starts sooner, but sees none of the host's links in /sys.
on_network()
{
	nsenter "--net=/run/netns/ipor-$1" "${@:2}"
}

# ip_on HOST ARG...: the same as "on HOST ip ARG...", and faster
ip_on()
{
	ip -n "ipor-$1" "${@:2}"
}

# ip_batch HOST: the ip commands on standard input
ip_batch()
{
	ip_on "$1" -batch -
}

# add_host HOST: only the namespace, named ipor-HOST
add_host()
{
	ip netns add "ipor-$1"
	defer remove_host "$1"
	HOSTS+=("$1")
	# TCP sizes its packets by its rate, and in a slow guest they would be too short for lanes.
	on "$1" sysctl -q net.ipv4.tcp_min_tso_segs=4
}

# A namespace dies in the background; its link must be gone before the next case.
remove_host()
{
	local status=0

	[[ -e /run/netns/ipor-$1 ]] || return 0
	remove_link ib0 -n "ipor-$1" || status=1
	ip netns del "ipor-$1" && return $status
}

# link_up HOST: give its ib0 the host's addresses and set it up.
link_up()
{
	ip_batch "$1" <<-EOF
		link set lo up
		address replace 192.0.2.${NUMBER[$1]}/24 dev ib0
		address replace 2001:db8::${NUMBER[$1]}/64 dev ib0 nodad
		link set ib0 up
	EOF
}

# add_ethernet_host MTU [ROUTE-OPTION...]: host c, which a reaches through b at the
# addresses in ETHERNET. Without offloads b must segment and checksum in software,
# and c must verify.
add_ethernet_host()
{
	add_host c
	ip link add eth0 netns ipor-b mtu "$1" type veth peer eth0 netns ipor-c mtu "$1"
	on b ethtool -K eth0 tx off rx off >/dev/null
	on c ethtool -K eth0 tx off rx off >/dev/null
	on b sysctl -q net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 \
		net.ipv6.conf.eth0.accept_dad=0
	ip_batch b <<-EOF
		address add 203.0.113.2/24 dev eth0
		address add 2001:db8:1::2/64 dev eth0 nodad
		link set eth0 up
	EOF
	ip_batch c <<-EOF
		address add ${ETHERNET[0]}/24 dev eth0
		address add ${ETHERNET[1]}/64 dev eth0 nodad
		link set eth0 up
		route add default via 203.0.113.2
		route add default via 2001:db8:1::2
	EOF
	ip_batch a <<-EOF
		route add default via ${IP4[b]} ${*:2}
		route add default via ${IP6[b]} ${*:2}
	EOF
	wait_for pings a "${ETHERNET[0]}"
	wait_for pings a "${ETHERNET[1]}"
}

# link_attr HOST NAME: an attribute of ib0 in sysfs
link_attr()
{
	on "$1" cat "/sys/class/net/ib0/$2"
}

# The stack sends nothing until it has seen the carrier, which "state UP" shows.
has_carrier()
{
	[[ $(ip_on "$1" link show "${2:-ib0}") == *LOWER_UP*"state UP"* ]]
}

# counter HOST REGEX: the sum of the "ethtool -S" counters so named
counter()
{
	local value sum=''

	# A link on mlx5 has hundreds, which bash would take long to match.
	while IFS=: read -r _ value; do
		sum=$((sum + value))
	done < <(exec grep -xE " *($2): [0-9]+" < <(
		exec nsenter "--net=/run/netns/ipor-$1" ethtool -S ib0))
	[[ $sum ]] || fail "$1 has no counter '$2'"
	echo "$sum"
}

# counter_above HOST REGEX VALUE: a condition for wait_for
counter_above()
{
	(($(counter "$1" "$2") > $3))
}

# snmp HOST NAME: one of the stack's counters, as nstat names them
snmp()
{
	on "$1" nstat -asz "$2" | awk 'NR == 2 { print $2 }'
}

# one_queue HOST: every flow takes the connection that a ping has opened.
one_queue()
{
	on "$1" ethtool -L ib0 combined 1
}

# queue_per_cpu HOST: CPUs 0 and 1 send by the queue of their number, whatever the flow.
queue_per_cpu()
{
	local cpu

	for cpu in 0 1; do
		on "$1" tee /sys/class/net/ib0/queues/tx-$cpu/xps_cpus <<<$((1 << cpu)) >/dev/null
	done
}

# pings HOST ADDRESS [OPTION...]: one attempt; "wait_for pings" expects success.
pings()
{
	on "$1" ping -n -c 1 -W 2 "${@:3}" "$2"
}

# pings_at_mtu HOST ADDRESS MTU: one unfragmented packet of that size
pings_at_mtu()
{
	local headers=28

	[[ $2 == *:* ]] && headers=48
	pings "$1" "$2" -M 'do' -s $(($3 - headers))
}

# unreachable HOST ADDRESS
unreachable()
{
	not on "$1" ping -nq -c 3 -i 0.3 -W 1 "$2"
}

# listening HOST tcp|udp PORT
listening()
{
	[[ $(on "$1" ss -Hln "--$2" sport "$3") ]]
}

# random_file NAME SIZE, in $TMP
random_file()
{
	head -c "$2" /dev/urandom >"$TMP/$1"
}

# transfer FROM TO ADDRESS [SIZE]: random bytes cross by TCP and arrive intact.
transfer()
{
	local address=$3 port=$((5000 + ++TRANSFERS)) receiver
	local limit=(timeout --foreground $((3 * IPOR_TEST_DEADLINE)))

	[[ $address == *:* ]] && address=[$address]
	random_file sent "${4:-2M}"
	spawn on_network "$2" "${limit[@]}" socat -u -b 262144 "TCP6-LISTEN:$port" "CREATE:$TMP/received"
	receiver=$!
	on_network "$1" "${limit[@]}" socat -u -b 262144 "OPEN:$TMP/sent" \
		"TCP:$address:$port,forever,interval=0.1"
	wait "$receiver"
	cmp "$TMP/sent" "$TMP/received"
}

# echoes_every_size FROM TO ADDRESS: random datagrams that end around each 4 KiB
# boundary of a receive buffer come back intact.
echoes_every_size()
{
	local port=$((5000 + ++TRANSFERS))

	spawn on "$2" socat -b 65536 "UDP-LISTEN:$port" PIPE
	wait_for listening "$2" udp $port
	on "$1" python3 -IS - "$3" $port "$IPOR_TEST_DEADLINE" <<-EOF
		import os, socket, sys
		end = socket.socket(type=socket.SOCK_DGRAM)
		end.connect((sys.argv[1], int(sys.argv[2])))
		end.settimeout(int(sys.argv[3]))
		for boundary in range(4096, 65536, 4096):
		    # Behind UDP, IP and a lane's header, or else RFC 4755's
		    for headers in 45, 44, 43, 33, 32, 31:
		        message = os.urandom(boundary - headers)
		        end.send(message)
		        assert end.recv(65536) == message, len(message)
	EOF
}

# start_stream FROM TO ADDRESS: a TCP flow that lasts until finish_stream
start_stream()
{
	local port=$((5000 + ++TRANSFERS))

	random_file block 256K
	rm -f "$TMP"/stream.*
	spawn receive_stream "$2" "$port"
	spawn send_stream "$1" "$3:$port"
	wait_for test -s "$TMP/stream.blocks"
}

send_stream()
{
	until [[ -e $TMP/stream.end ]]; do
		cat "$TMP/block"
		echo >>"$TMP/stream.sent"
	done | on "$1" socat -u -b 262144 - "TCP:$2,forever,interval=0.1"
}

receive_stream()
{
	on "$1" socat -u -b 262144 "TCP6-LISTEN:$2" - |
		while cmp -n 256K - "$TMP/block"; do
			echo >>"$TMP/stream.blocks"
		done
	: >"$TMP/stream.closed"
}

# Every block that was sent has arrived intact.
finish_stream()
{
	: >"$TMP/stream.end"
	wait_for test -e "$TMP/stream.closed"
	cmp "$TMP/stream.sent" "$TMP/stream.blocks"
}

# flood HOST ADDRESS [SIZE]: UDP at full speed, for load; "stop $!" ends it.
flood()
{
	spawn flood_forever "$@"
}

flood_forever()
{
	# Sending fails while the link is down or gone.
	while :; do
		on_network "$1" nice socat -u -b "${3:-900}" /dev/zero "UDP-SENDTO:$2:9" 2>/dev/null ||
			sleep 0.2
	done
}

# add_bond HOST: its ib0 and ib1 become bond0, which has the host's IPv4 address.
add_bond()
{
	modprobe bonding max_bonds=0
	ip_batch "$1" <<-EOF
		link add bond0 type bond mode active-backup miimon 100
		link set ib0 master bond0
		link set ib1 master bond0
		address add ${IP4[$1]}/24 dev bond0
		link set bond0 up
	EOF
	wait_for has_carrier "$1" ib0
	wait_for has_carrier "$1" ib1
}

# Host a bonds its ib0 and ib1, and b follows 50 failovers.
bond_and_fail_over()
{
	local round

	add_bond a
	wait_for pings b "${IP4[a]}"
	for round in {1..50}; do
		wait_for ip_on a link set bond0 type bond active_slave ib$((round % 2))
		wait_for pings b "${IP4[a]}" -W 0.5
	done
}

diagnose()
{
	local host

	for host in "${HOSTS[@]}"; do
		echo "host $host:"
		ip_on "$host" -d link show ib0
		on "$host" ethtool -S ib0 | grep -vE ': 0$|_queue_' | xargs
	done
	dmesg | grep -v roce- | tail -n 5
}
