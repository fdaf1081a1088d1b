/* SPDX-License-Identifier: GPL-2.0 */
/* What ipor.ko exports to the module in dropin/. */
#ifndef _IPOR_DROPIN_H
#define _IPOR_DROPIN_H

#include <linux/types.h>

/* The parameters of the module that turned drop-in mode on */
struct ipor_dropin_params {
	bool		keep_lanes;		/* may change at any time */
	unsigned int	send_queue_size;	/* 0 for the usual size */
	unsigned int	recv_queue_size;
};

int ipor_dropin_start(struct ipor_dropin_params *params);
void ipor_dropin_stop(void);

#endif /* _IPOR_DROPIN_H */
