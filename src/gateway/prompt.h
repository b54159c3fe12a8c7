/* Puts a question to the person at durward's terminal. One is open at a time. */
#pragma once

#include <event2/event.h>

#include "control/approvals.h"

struct prompt;

/*
 * Shows the question and returns at once; NULL if durward has no terminal, or is not in its
 * foreground. answered is called at most once, from the loop, and may release the prompt. The
 * question is borrowed until then. Releasing a prompt that was not answered tells the person so.
 */
struct prompt *prompt_open(struct event_base *base, const struct question *question,
			   void (*answered)(void *context, struct resolution resolution),
			   void *context);

void release_prompt(struct prompt **prompt);
