/* uvbench's timer_churn for other event libraries. */
#ifndef CHURN_H
#define CHURN_H

#include "../harness/harness.h"

void churn_on_timer(uint32_t index);

/* Each rival provides these. Its timers fire once, and call churn_on_timer(). */
void rival_create_timers(uint32_t count);
void rival_restart_timer(uint32_t index, uint32_t timeout_ms);
void rival_iterate_without_waiting(void);

#endif
