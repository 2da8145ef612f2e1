/* Names, files and lines, from symbols and debug information. Nothing is fetched unless asked. */
#pragma once

#include "store/finding.h"
#include "triage/stacks/stack.h"

/* Adds the step to the frames: once for each function inlined there, innermost first, and once for
 * the function that holds them. `sources` keeps the files open for next time. */
void source_add_frames(struct frames *frames, struct table *sources, const struct step *step);
/* Where the compiler ran for that code, or NULL. It holds for as long as `sources`. */
const char *source_build_folder(struct table *sources, const struct step *step);
/* Whether the source is a plain file that is no newer than the binary. */
bool source_is_current(const char *source, const char *binary);
/* Fills in the names and lines that frames lack, if their files are unchanged and now have them. */
void source_name_frames(struct frames *frames, struct table *images, struct table *sources);
/* These call `take` for each function that has a name, and for each row of the table of lines. The
 * text is printable, and holds until `take` returns. A file's path is from the root, if the debug
 * information says where it was compiled. */
typedef void source_taker(void *context, uint64_t address, const char *text, unsigned line);
/* `starts` may be NULL. Otherwise functions that are not in it may be left out, which saves the
 * good part of a second that demangling a large library takes. */
void source_each_function(struct table *sources, const struct image *image,
                          const struct table *starts, source_taker *take, void *context);
void source_each_line(struct table *sources, const struct image *image, source_taker *take,
                      void *context);
/* Lets the frames that follow come from a debuginfod server, as $DEBUGINFOD_URLS names it. Call it
 * before any thread starts. */
void source_allow_downloads(void);
/* Opens a source file of that build from such a server. Negative if that is not allowed or fails.
 */
int source_download(const char *build_id, const char *path);
/* The symbol demangled, and without a version or a compiler's suffix such as ".cold". NULL if it is
 * NULL or empty. The caller frees it. */
char *source_readable_name(const char *symbol);
/* The build id of a file in hexadecimal, or NULL. The caller frees it. */
char *source_build_id(const struct binary *binary);
/* The compiler and its options, as the file's debug information has them, or NULL. */
char *source_producer(const struct binary *binary);
void source_free_all(struct table *sources);
