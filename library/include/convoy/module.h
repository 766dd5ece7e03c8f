/* The C interface of Convoy's access modules and row filters. docs/modules.md explains it.
 *
 * A library defines the functions of the roles that it plays. Any number of states may be open at
 * once, in any number of processes, but each is used by one thread at a time. A function that fails
 * writes a text that ends in NUL to `message`, which has room for CONVOY_MESSAGE_SIZE bytes. */
#ifndef CONVOY_MODULE_H
#define CONVOY_MODULE_H

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CONVOY_MESSAGE_SIZE = 512 };
enum { CONVOY_FAILED = -1, CONVOY_OK = 0, CONVOY_DROP = 1, CONVOY_REJECT = 2 };

/* Supplies bytes. Each state that is opened with the same arguments must give the same bytes.
 * `name` is FileName, and `init` is AccessModuleInitStr. */
int convoy_source_open(void** state, const char* name, const char* init, char* message);
/* Returns how many bytes it has put into `bytes`, 0 at the end, or CONVOY_FAILED. */
ptrdiff_t convoy_source_read(void* state, char* bytes, size_t most, char* message);
void convoy_source_close(void* state);

/* Takes bytes. They are the whole output only if convoy_sink_finish follows. */
int convoy_sink_open(void** state, const char* name, const char* init, char* message);
int convoy_sink_write(void* state, const char* bytes, size_t size, char* message);
int convoy_sink_finish(void* state, char* message);
void convoy_sink_close(void* state);

/* UTF-8 with no NUL at its end. `text` is NULL for SQL's NULL. */
typedef struct {
  const char* text;
  size_t size;
} convoy_value;

typedef struct {
  const char* name;
  const char* value;
} convoy_attribute;

/* Filters rows. `in` and `out` are the numbers of columns. */
int convoy_filter_open(void** state, const convoy_attribute* attributes, size_t count, size_t in,
                       size_t out, char* message);
/* `out` starts as a copy of `in`, with NULLs beyond it, and its texts must last until the next
 * call. Returns CONVOY_OK, CONVOY_DROP, CONVOY_REJECT with a message, or CONVOY_FAILED. The result
 * must depend on the row alone. */
int convoy_filter_row(void* state, const convoy_value* in, convoy_value* out, char* message);
void convoy_filter_close(void* state);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
