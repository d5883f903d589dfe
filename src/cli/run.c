#include "cli/job_options.h"
#include "clift/arrays.h"

int clift_run_arrays_command(int argc, char **argv)
{
    clift_job_command c = clift_new_job_command(argv);
    clift_array_file *inputs;
    const char *path = NULL;
    const clift_cli_option options[] = {
        {.help = "Input:", .group = 2},
        {"inputs", "FILE",
         "An .npz or HDF5 file with an array for each of the model's inputs, by its name and with "
         "the samples first",
         'i', .text = &path},
        {.help = "Output:", .group = 5},
        {"output", "FILE", "The HDF5 file to write, with a dataset for each output", 'o',
         .text = &c.job.output},
        {"overwrite", NULL, "Replace that file", .given = &c.job.overwrite},
        {0},
    };
    clift_command_line line = {
        "-m MODEL -i INPUTS -o OUTPUTS.h5",
        .summary = "Runs any model on named arrays, such as token ids, images or DNA as floats."
                   "\vArrays have the order of axes that clift inspect shows. Axes that the model "
                   "leaves open follow them."};

    clift_add_options(&line, options);
    clift_add_model_options(&line, &c.model, CLIFT_ANY_MODELS);
    clift_parse_command_line(&line, argc, argv);
    if (!path || !c.job.output)
        clift_usage_error(path ? "name the output file with -o"
                               : "name the file of arrays with -i");

    if (!(c.status = clift_array_file_open(path, &inputs, &c.err))) {
        c.model.input_shapes = clift_array_file_shapes(inputs);
        if (clift_begin_job(&c))
            c.status = clift_run_on_arrays(&c.job, inputs, &c.err);
    }
    clift_array_file_close(inputs);
    return clift_end_job(&c);
}
