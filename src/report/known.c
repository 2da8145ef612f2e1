#include "report/known.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/limits.h"
#include "results/grouping.h"

#define ID_LENGTH (sizeof((struct identity){0}).id - 1)
#define SEPARATORS " \t,;"

bool known_load(struct known *known, const char *path, struct error *error)
{
    AUTO_BUFFER text = {0};
    if (path && !file_read(path, "the list of known bugs", 64 * MEGABYTE, &text, error))
        return false;
    known_parse(known, text.data, text.size);
    return true;
}

/* Spreadsheets put quotes round a cell, and separators for the empty cells beside it. */
static void add_line(struct known *known, char *line)
{
    line += strspn(line, SEPARATORS "\"");
    size_t length = strlen(line);
    while (length && strchr(SEPARATORS "\"", line[length - 1]))
        length--;
    /* An id may be followed by anything, such as the rest of a line of the report. */
    if (strspn(line, "0123456789abcdefABCDEF") == ID_LENGTH &&
        strchr(SEPARATORS "\":", line[ID_LENGTH]))
        for (length = 0; length < ID_LENGTH; length++)
            line[length] = (char)tolower((unsigned char)line[length]);
    if (length)
        words_add_format(&known->names, "%.*s", (int)length, line);
}

void known_parse(struct known *known, const void *text, size_t size)
{
    AUTO_WORDS lines = {0};
    text_split_lines(&lines, text, size);
    LIST_EACH (line, &lines)
        add_line(known, *line);
}

bool known_has(const struct known *known, const struct finding *finding)
{
    return words_contain(&known->names, finding->identity.id) ||
           (finding->signature && words_contain(&known->names, finding->signature)) ||
           known_has_defect(known, finding);
}

bool known_has_defect(const struct known *known, const struct finding *finding)
{
    char id[ID_SIZE];
    grouping_defect_id(id, finding->identity.id);
    LIST_EACH (name, &known->names)
        if (!strcmp(*name, id) ||
            (finding->kind && strchr(*name, '@') && grouping_signature_fits(*name, finding)))
            return true;
    return false;
}

void known_free(struct known *known)
{
    words_free(&known->names);
}
