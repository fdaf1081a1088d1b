/* SPDX-License-Identifier: GPL-2.0 */
/* A verbs consumer with one end on softib0 and one on softib1. */
#ifndef SOFTIB_TEST_RIG_H
#define SOFTIB_TEST_RIG_H

#include <rdma/ib_verbs.h>

#define BUFFER_SIZE	SZ_16K
#define DEPTH		4
#define QKEY		0x1234

struct end {
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_mr *mr;
	struct ib_ah *ah;		/* to the other end */
	u8 *buffer;
	u16 lid;
	struct ib_wc wc;		/* the last one polled */
	unsigned long events;
	int interrupts;
	int interrupt_cpu;
	bool in_hardirq;
};

/* What rig_start() builds. A case changes it first. */
struct plan {
	struct ib_cq_init_attr cq;
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr;
	bool srq;
};

struct test_case {
	const char *name;
	bool (*run)(void);
};

extern const struct test_case test_cases[];
extern struct plan plan;
extern struct end a, b;

bool rig_check(bool holds, const char *text, int line);
#define CHECK(condition) rig_check(condition, #condition, __LINE__)

bool rig_start(enum ib_qp_type type);
bool set_state(struct end *end, enum ib_qp_state state);
enum ib_qp_state state_of(struct end *end);
struct ib_sge sge_at(struct end *end, u32 offset, u32 length);
struct ib_ud_wr send_request(struct end *end, struct ib_sge *sge, int flags);
int post_send(struct end *end, u32 length, int flags);
int post_recv(struct end *end, u32 length);
bool completes(struct end *end, enum ib_wc_status status);
bool is_quiet(struct end *end);
bool gets_event(struct end *end, enum ib_event_type type);
bool gets_interrupts(struct end *end, int count);

#endif
