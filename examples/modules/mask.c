/* A row filter. It keeps only the last four characters of the card number in the column that the
 * attribute Column gives, from 1. A row with no number is dropped, and one with a bad number
 * rejected. */
#include <convoy/module.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { longest = 19, shown = 4 };

struct mask {
  size_t column;
  char text[longest];
};

int convoy_filter_open(void** state, const convoy_attribute* attributes, size_t count, size_t in,
                       size_t out, char* message) {
  size_t column = 0;
  for (size_t i = 0; i < count; ++i) {
    if (strcasecmp(attributes[i].name, "Column") == 0)
      column = strtoul(attributes[i].value, NULL, 10);
  }
  struct mask* mask = column >= 1 && column <= in && column <= out ? malloc(sizeof *mask) : NULL;
  if (mask == NULL) {
    snprintf(message, CONVOY_MESSAGE_SIZE, "the attribute Column must be from 1 to %zu", in);
    return CONVOY_FAILED;
  }
  mask->column = column - 1;
  *state = mask;
  return CONVOY_OK;
}

int convoy_filter_row(void* state, const convoy_value* in, convoy_value* out, char* message) {
  struct mask* mask = state;
  const convoy_value number = in[mask->column];
  if (number.text == NULL) return CONVOY_DROP;
  if (number.size <= shown || number.size > longest) {
    snprintf(message, CONVOY_MESSAGE_SIZE, "a card number cannot have %zu digits", number.size);
    return CONVOY_REJECT;
  }
  memcpy(mask->text, number.text, number.size);
  memset(mask->text, '*', number.size - shown);
  out[mask->column].text = mask->text;
  return CONVOY_OK;
}

void convoy_filter_close(void* state) { free(state); }
