/* What the files of the task's state machine share. */
#pragma once
#include "worker/task.h"

/* Whether messages from other workers still matter. */
bool tc_task_is_streaming(const tc_task *task);
/* Gives up the attempt, so that the coordinator starts another. */
void tc_task_break_stream(tc_task *task, uint32_t sender, bool is_silent);
/* The member that streams to this one from that worker, or the number of members. */
uint32_t tc_task_find_sender(const tc_task *task, uint32_t worker);
/* The fetch's part of a beat. True while it waits for an answer. */
bool tc_task_pursue_fetch(tc_task *task, uint32_t holder, int64_t now);
