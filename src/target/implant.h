/* A copy of the template with the agent inside. */
#pragma once

#include "agent/protocol.h"
#include "target/template.h"
#include "target/x86_64_patch.h"

struct implant {
    pid_t pid; /* stopped whenever no batch is running */
    struct agent_header header;
    struct agent_request *request;
    volatile struct agent_reply *reply;
    struct patcher patcher;
};

/* Makes the process, and has the agent take its snapshot. Close it even if this fails. */
bool implant_open(struct implant *implant, const struct template *template, struct sandbox *sandbox,
                  struct error *error);
void implant_close(struct implant *implant);

/* Sends the process to one of the agent's ways in. */
void implant_enter(const struct implant *implant, const struct template *template, uint64_t entry);
/* Whether the address is in the agent or on the way to it. */
bool implant_holds(const struct implant *implant, uint64_t address);
