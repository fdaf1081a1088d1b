// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: vendor FROM-DEVICE TO-DEVICE TO-ADDRESS
 *
 * Sends vendor MADs of a class without RMPP, whose data looks like every kind
 * of RMPP header, and fails unless each arrives exactly as it was sent.
 */
#include <string.h>

#include "../util.h"
#include "client.h"

#define RMPP_TYPES	5
#define RMPP_FLAGS	8

int main(int argc, char **argv)
{
	struct umad_reg_attr registration = {
		.mgmt_class = UMAD_CLASS_VENDOR_RANGE1_START,
		.mgmt_class_version = UMAD_SA_CLASS_VERSION,
	};
	struct client from, to;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: vendor FROM-DEVICE TO-DEVICE TO-ADDRESS");
	client_open(&from, argv[1], argv[3], registration);
	registration.method_mask[0] = BIT(UMAD_SA_METHOD_GET_TABLE);
	client_open(&to, argv[2], argv[3], registration);

	for (int i = 0; i < RMPP_TYPES * RMPP_FLAGS; i++) {
		struct umad_sa_packet mad = sa_request(&from, UMAD_SA_METHOD_GET_TABLE,
						       UMAD_SA_ATTR_MCMEMBER_REC);
		struct umad_sa_packet *arrived;
		struct ib_user_mad *umad;
		int size;

		mad.mad_hdr.mgmt_class = registration.mgmt_class;
		mad.rmpp_hdr = (struct umad_rmpp_hdr){
			UMAD_RMPP_VERSION, i / RMPP_FLAGS, i % RMPP_FLAGS, 0, htobe32(1), htobe32(i)
		};
		memset(mad.data, i + 1, sizeof(mad.data));
		client_send(&from, &mad, sizeof(mad), 0);

		umad = client_receive(&to, &size);
		arrived = (void *)umad->data;
		/* The sender's kernel owns the upper half of the transaction ID. */
		arrived->mad_hdr.tid &= htobe64(UINT32_MAX);
		if (size != sizeof(mad) || memcmp(arrived, &mad, sizeof(mad)))
			errx(EXIT_FAILURE, "MAD %d was altered", i);
		free(umad);
	}
	return 0;
}
