/* The commands, and what they share. Each takes its own arguments and gives the exit status. */
#ifndef CLIFT_CLI_CLI_H
#define CLIFT_CLI_CLI_H

#include <stdio.h>

#include "clift/status.h"

enum { EXIT_USAGE = 2 };

#define CLIFT_UNEXPECTED_ARGUMENT "unexpected argument \"%s\"; is an option missing before it?"

int clift_shap_command(int argc, char **argv);
int clift_predict_command(int argc, char **argv);
int clift_ism_command(int argc, char **argv);
int clift_variants_command(int argc, char **argv);
int clift_footprint_command(int argc, char **argv);
int clift_marginalize_command(int argc, char **argv);
int clift_run_arrays_command(int argc, char **argv);
int clift_merge_command(int argc, char **argv);
int clift_tracks_command(int argc, char **argv);
int clift_report_command(int argc, char **argv);
int clift_bpnet_shap_command(int argc, char **argv);
int clift_bpnet_predict_command(int argc, char **argv);
int clift_chrombpnet_command(int argc, char **argv);
int clift_variant_scorer_command(int argc, char **argv);
int clift_variant_chroms_command(int argc, char **argv);
int clift_variant_shap_command(int argc, char **argv);
int clift_variant_summary_command(int argc, char **argv);
int clift_eval_command(int argc, char **argv);
int clift_validate_command(int argc, char **argv);
int clift_bench_command(int argc, char **argv);
int clift_inspect_command(int argc, char **argv);
int clift_devices_command(int argc, char **argv);
int clift_examples_command(int argc, char **argv);

/** As clift_variants_command, but on the merged results in `folder` and on any device. */
int clift_explain_merged_variants(const char *folder, int argc, char **argv);

/** Prints the error, if there is one, and checks standard output. @return the exit status. */
int clift_exit_status(clift_status status, const clift_error *err);

/** Prints a name from a user's file, without its control characters, padded to `width`. */
void clift_print_name(const char *name, int width);

#endif
