/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An adapter's settings and counters: little-endian 32-bit registers in a part
 * of its PCI configuration space that no driver reads.
 */
#ifndef CONNECTX_CONTROLS_H
#define CONNECTX_CONTROLS_H

#define CONTROLS_OFFSET		0xa0
#define MILLION			1000000

enum control {
	CONTROL_RATE_MBPS,
	CONTROL_DELAY_NS,
	CONTROL_COMMAND_US,
	CONTROL_ENHANCED,
	CONTROL_PORT_TIMESTAMPS,
	CONTROL_CABLE,
	CONTROL_LOSS_PPM,
	CONTROL_MAD_LOSS_PPM,
	CONTROL_STALL,
	CONTROL_FATAL,

	COUNT_ERRORS,
	COUNT_COMMANDS,
	COUNT_TX_UD,
	COUNT_TX_RC,
	COUNT_RX_UD,
	COUNT_RX_RC,
	COUNT_LOST,
	COUNT_NO_BUFFER,
	COUNT_BAD_QKEY,
	COUNT_BAD_PKEY,
	COUNT_RNR_NAKS,
	COUNT_SEQUENCE_NAKS,
	COUNT_TIMEOUTS,
	COUNT_RESENT,
	CONTROLS
};

static const struct control_info {
	const char *name;
	unsigned int initial, min, max;
} control_info[CONTROLS] = {
	[CONTROL_RATE_MBPS]	= { "rate_mbps", 10000, 1, 800000 },
	[CONTROL_DELAY_NS]	= { "delay_ns", 5000, 0, 100 * MILLION },
	[CONTROL_COMMAND_US]	= { "command_us", 1000, 0, MILLION },
	[CONTROL_ENHANCED]	= { "enhanced", 1, 0, 1 },
	[CONTROL_PORT_TIMESTAMPS] = { "port_timestamps", 0, 0, 1 },
	[CONTROL_CABLE]		= { "cable", 1, 0, 1 },
	[CONTROL_LOSS_PPM]	= { "loss_ppm", 0, 0, MILLION },
	[CONTROL_MAD_LOSS_PPM]	= { "mad_loss_ppm", 0, 0, MILLION },
	[CONTROL_STALL]		= { "stall", 0, 0, 1 },
	[CONTROL_FATAL]		= { "fatal", 0, 0, 1 },
	[COUNT_ERRORS]		= { "errors" },
	[COUNT_COMMANDS]	= { "commands" },
	[COUNT_TX_UD]		= { "tx_ud" },
	[COUNT_TX_RC]		= { "tx_rc" },
	[COUNT_RX_UD]		= { "rx_ud" },
	[COUNT_RX_RC]		= { "rx_rc" },
	[COUNT_LOST]		= { "rx_forced_drop" },
	[COUNT_NO_BUFFER]	= { "rx_no_buffer" },
	[COUNT_BAD_QKEY]	= { "rx_bad_qkey" },
	[COUNT_BAD_PKEY]	= { "rx_bad_pkey" },
	[COUNT_RNR_NAKS]	= { "rc_rnr_nak" },
	[COUNT_SEQUENCE_NAKS]	= { "rc_sequence_nak" },
	[COUNT_TIMEOUTS]	= { "rc_timeout" },
	[COUNT_RESENT]		= { "rc_resent" },
};

#endif
