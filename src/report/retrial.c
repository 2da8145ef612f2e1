#include "report/retrial.h"

#include <string.h>

#include "report/describe.h"

static bool is_same(const struct finding *a, const struct finding *b)
{
    return !strcmp(a->identity.id, b->identity.id) ||
           (a->signature && b->signature && !strcmp(a->signature, b->signature));
}

bool retrial_print(const struct entry *entry, const struct finding *now, const struct known *known,
                   FILE *out)
{
    static const char *const verbs[] = {[FINDING_CRASH] = "crashes",
                                        [FINDING_HANG] = "hangs",
                                        [FINDING_OUT_OF_MEMORY] = "runs out of memory"};
    const struct finding *before = &entry->finding;
    bool same = now->kind && is_same(before, now);
    bool accepted = now->kind && (known_has(known, now) || (same && known_has(known, before)));
    AUTO_BUFFER line = {0};
    buffer_printf(&line, "%s  ", before->identity.id);
    if (!now->kind)
        buffer_printf(&line, "fixed: was ");
    else if (now->identity.class != before->identity.class)
        buffer_printf(&line, "now %s: ", verbs[now->identity.class]);
    else
        buffer_printf(&line, "still %s%s: ", verbs[now->identity.class],
                      same ? "" : ", but differently or at another address");
    describe_headline(&line, now->kind ? now : before);
    if (now->kind && !same)
        buffer_printf(&line, ", as %s", now->identity.id);
    fprintf(out, "%s%s\n", buffer_text(&line), accepted ? "  [known]" : "");
    fflush(out);
    return now->kind && now->identity.class == FINDING_CRASH && !accepted;
}
