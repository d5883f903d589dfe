/* Small input files, and rows as text, for the suites of this folder. */
#ifndef CLIFT_TESTS_GENOME_INPUTS_H
#define CLIFT_TESTS_GENOME_INPUTS_H

#include "genome/samples.h"
#include "support/testing.h"

/* Each returns the path of a new scratch file. */
const char *write_gzip(const char *name, const char *content);
/** Every `block_size` bytes start a block. It also writes the .gzi. */
const char *write_bgzip(const char *name, const char *content, size_t block_size);
const char *write_without_last(const char *name, const char *original, size_t bytes);
/** A pipe that holds the file's bytes, as a shell's <(...) gives. */
const char *pipe_from(const char *path);

const char *random_letters(test_random *random, size_t count, const char *alphabet);
const char *wrap(const char *letters, size_t width, const char *line_end);
/** Codes as A, C, G, T and N. */
const char *spell(const uint8_t *bases, size_t count);

clift_genome *open_genome(const char *path);
clift_samples *open_regions(const char *path, clift_genome *genome, size_t length, clift_edge edge);
const char *row_letters(const clift_samples *rows, size_t index, size_t length);
const char *regions_text(const clift_samples *rows);
const char *skipped_text(const clift_samples *rows);

/** Runs `work` on several threads at once, and fails if any returns false. */
void run_together(bool (*work)(void *context), void *context);

#endif
