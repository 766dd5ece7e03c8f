/* An access module. As a source it supplies the lines "N|N squared", as many as its init string
 * says. As a sink it counts the lines that it is given, and writes that number to the file of its
 * name. */
#include <convoy/module.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct source {
  long long next;
  long long last;
  char line[64];
  size_t given; /* Of `line`. */
};

int convoy_source_open(void** state, const char* name, const char* init, char* message) {
  (void)name;
  char* end = NULL;
  const long long last = strtoll(init, &end, 10);
  struct source* source = end != init && *end == 0 ? calloc(1, sizeof *source) : NULL;
  if (source == NULL) {
    snprintf(message, CONVOY_MESSAGE_SIZE, "AccessModuleInitStr must be a number of lines");
    return CONVOY_FAILED;
  }
  source->last = last;
  *state = source;
  return CONVOY_OK;
}

ptrdiff_t convoy_source_read(void* state, char* bytes, size_t most, char* message) {
  (void)message;
  struct source* source = state;
  size_t count = 0;
  while (count < most) {
    if (source->line[source->given] == 0) {
      if (source->next >= source->last) break;
      ++source->next;
      snprintf(source->line, sizeof source->line, "%lld|%lld\n", source->next,
               source->next * source->next);
      source->given = 0;
    }
    bytes[count++] = source->line[source->given++];
  }
  return (ptrdiff_t)count;
}

void convoy_source_close(void* state) { free(state); }

struct sink {
  long long lines;
  char path[];
};

int convoy_sink_open(void** state, const char* name, const char* init, char* message) {
  (void)init;
  (void)message;
  struct sink* sink = calloc(1, sizeof *sink + strlen(name) + 1);
  if (sink == NULL) return CONVOY_FAILED;
  strcpy(sink->path, name);
  *state = sink;
  return CONVOY_OK;
}

int convoy_sink_write(void* state, const char* bytes, size_t size, char* message) {
  (void)message;
  struct sink* sink = state;
  for (size_t i = 0; i < size; ++i) sink->lines += bytes[i] == '\n';
  return CONVOY_OK;
}

/* Nothing shows before this, and doing it twice does no harm. */
int convoy_sink_finish(void* state, char* message) {
  const struct sink* sink = state;
  FILE* file = fopen(sink->path, "w");
  if (file != NULL && (fprintf(file, "%lld\n", sink->lines) > 0) + (fclose(file) == 0) == 2)
    return CONVOY_OK;
  snprintf(message, CONVOY_MESSAGE_SIZE, "cannot write %s", sink->path);
  return CONVOY_FAILED;
}

void convoy_sink_close(void* state) { free(state); }
