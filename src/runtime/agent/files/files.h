/* Files that live in the agent's memory: the input, and all that the program writes in its folder
 * or to its output. What is written is only counted, unless the program is known to read it back.
 */
#pragma once

#include "runtime/agent/system.h"

struct file {
    struct stat status;
    char name[AGENT_NAME]; /* in the run's folder, or "" */
    bool removed;          /* the name stays, to hide the real file */
    bool mapped;
    const uint8_t *content; /* NULL if discarded */
    const char *real_path;  /* if it stands in for a real file */
    uint8_t *room;          /* for content of its own */
};

void files_save(void);
void files_restore(const uint8_t *input, size_t size);

struct file *files_at(int index);
/* The latest file to have had the name, or NULL. */
struct file *files_find(const char *name);
struct file *files_create(const char *name, unsigned mode);
/* A nameless stand-in for a real file that is only to be read. NULL if there are too many. */
struct file *files_borrow(const struct stat *status, const uint8_t *content, const char *path);
void file_remove(struct file *file);
void file_rename(struct file *file, const char *name);
/* Whether the folder has gained or lost a name in this run. */
bool files_names_changed(void);

/* It is /dev/null or a pipe, and so has no offset and swallows what is written. */
bool file_is_device(const struct file *file);
bool file_is_pipe(const struct file *file);
/* What FIONREAD gives. */
long file_waiting(const struct file *file, uint64_t offset);
long file_read(struct file *file, void *data, uint64_t size, uint64_t offset);
long file_write(struct file *file, const void *data, uint64_t size, uint64_t offset);
void file_resize(struct file *file, uint64_t size);
void file_status(const struct file *file, struct stat *status);
long file_change_owner(const struct file *file, unsigned user, unsigned group);
