/* clift run: workers read, compute and compress blocks of rows, which are stored in order. */
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <string.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/pipeline.h"
#include "engine/arrays.h"
#include "model/names.h"
#include "tools/arrays/array_file.h"

/* A worker's block of rows. */
typedef struct {
    const void **inputs; /* by the model's inputs */
    float **outputs;     /* by its outputs; null for one that is not stored */
    const void **stored; /* by dataset: an output, or its values as integers */
} block_buffers;

typedef struct {
    const clift_job *job;
    const clift_model_info *info;
    clift_array_file *file;
    const clift_named_array **arrays; /* by the model's inputs */
    size_t rows, block_rows;
    clift_engine *engine;
    clift_folder *folder;
    clift_table *table;
    block_buffers *buffers;      /* by worker */
    clift_table_batch **encoded; /* by slot */
    int slots;
    pthread_mutex_t files; /* HDF5 takes one thread at a time */
    clift_allocations memory;
} array_job;

static clift_status check_output(const array_job *a, clift_error *err)
{
    const clift_job *job = a->job;
    const clift_path_kind kind = clift_path_probe("%s", job->output);

    if (kind == CLIFT_PATH_UNREADABLE)
        return clift_read_failed(job->output, errno, err);
    if (kind > CLIFT_PATH_FILE || fnmatch("*/", job->output, 0) == 0)
        return clift_fail(err, CLIFT_EINVAL,
                          "the output %s is not a file; name one, such as outputs.h5", job->output);
    if (fnmatch("*.np[yz]", job->output, 0) == 0)
        return clift_fail(
            err, CLIFT_EINVAL,
            "the output is an HDF5 file, and so should not be named %s; end its name in .h5",
            job->output);
    clift_status status = clift_protect_input(a->file->path, job->output, err);
    for (int fold = 0; !status && fold < a->info->fold_count; fold++)
        status = clift_protect_input(job->model->folds[fold]->info.path, job->output, err);
    if (!status && kind == CLIFT_PATH_FILE && !job->overwrite)
        return clift_fail(err, CLIFT_EINVAL, "%s exists; give `overwrite` to replace it",
                          job->output);
    return status;
}

static clift_status refuse_missing(const array_job *a, const char *name, clift_error *err)
{
    enum { MOST_LISTED = 8 };

    clift_error_set(err, "%s has no array %s; it has%s", a->file->path, name,
                    a->file->count ? "" : " none");
    for (size_t i = 0; i < CLIFT_MIN(a->file->count, MOST_LISTED); i++)
        clift_error_append(err, i ? ", %s" : " %s", a->file->arrays[i].name);
    clift_error_append(err, "%s, and the model takes",
                       a->file->count > MOST_LISTED ? " and more" : "");
    for (int input = 0; input < a->info->input_count; input++)
        clift_error_append(err, input ? ", %s" : " %s", a->info->inputs[input].name);
    return CLIFT_EINVAL;
}

static clift_status check_shape(const array_job *a, const clift_tensor_info *input,
                                const clift_extent *found, clift_error *err)
{
    bool same = found->rank == input->rank;

    for (int axis = 0; same && axis < input->rank; axis++)
        same = found->shape[axis] == (size_t)input->shape[axis];
    if (same)
        return CLIFT_OK;
    clift_error_set(err, "%s: %s has the shape (%zu", a->file->path, input->name, found->rows);
    for (int axis = 0; axis < found->rank; axis++)
        clift_error_append(err, ", %zu", found->shape[axis]);
    clift_error_append(err, "), but the model takes (N");
    for (int axis = 0; axis < input->rank; axis++)
        clift_error_append(err, ", %d", input->shape[axis]);
    clift_error_append(err, ")");
    return CLIFT_EINVAL;
}

static clift_status find_arrays(array_job *a, clift_error *err)
{
    const clift_tensor_info *inputs = a->info->inputs;

    if (!(a->arrays = clift_allocate(&a->memory, a->info->input_count, sizeof(void *))))
        return clift_out_of_memory(err);
    for (int i = 0; i < a->info->input_count; i++) {
        clift_named_array *array = clift_array_file_find(a->file, inputs[i].name);
        if (!(a->arrays[i] = array))
            return refuse_missing(a, inputs[i].name, err);
        if (array->fault)
            return clift_fail(err, CLIFT_EFORMAT, "%s", array->fault);
        if (check_shape(a, &inputs[i], &array->extent, err))
            return CLIFT_EINVAL;
        if (array->extent.rows != (a->rows = a->arrays[0]->extent.rows))
            return clift_fail(
                err, CLIFT_EINVAL, "%s: %s has %zu rows, but %s has %zu; give one for each sample",
                a->file->path, inputs[i].name, array->extent.rows, inputs->name, a->rows);
        array->wanted = true;
    }
    return a->rows ? CLIFT_OK
                   : clift_fail(err, CLIFT_EINVAL, "the arrays in %s have no rows", a->file->path);
}

static void note_unused(const array_job *a)
{
    const char *example = NULL;
    size_t unused = 0;

    for (size_t i = 0; i < a->file->count; i++)
        if (!a->file->arrays[i].wanted && !unused++)
            example = a->file->arrays[i].name;
    if (unused)
        clift_log(&a->job->observer, CLIFT_NOTE, "the model has no input for the array %s%s",
                  example, unused > 1 ? clift_named(", nor for %zu more", unused - 1).text : "");
}

/* Whether each name, as it stands, is an HDF5 path of its own. Slashes then make groups. */
static bool are_paths(const clift_port_info *outputs, int count)
{
    for (int i = 0; i < count; i++) {
        const char *path = outputs[i].name + (*outputs[i].name == '/');
        const size_t length = strlen(path);
        if (fnmatch("*/?(.)/*", clift_path_of("/%s/", path).text, FNM_EXTMATCH) == 0)
            return false;
        for (int j = 0; j < count; j++) {
            const char *other = outputs[j].name + (*outputs[j].name == '/');
            if (i != j && clift_has_prefix(other, path) && (!other[length] || other[length] == '/'))
                return false;
        }
    }
    return true;
}

static clift_status create_table(array_job *a, const char *name, clift_error *err)
{
    const clift_port_info *outputs = a->engine->outputs;
    const int count = a->engine->output_count;
    const bool keeps_names = are_paths(outputs, count);
    const char **safe_names = clift_safe_output_names(a->info, &a->memory);
    clift_dataset *datasets = clift_allocate(&a->memory, count, sizeof *datasets);

    if (a->memory.failed)
        return clift_out_of_memory(err);
    for (int i = 0; i < count; i++) {
        const clift_port_info *port = &outputs[i];
        datasets[i] = (clift_dataset){keeps_names ? port->name : safe_names[i],
                                      port->is_integer ? CLIFT_STORED_INT64 : CLIFT_STORED_FLOAT32,
                                      port->rank,
                                      {port->shape[0], port->shape[1], port->shape[2]}};
        if (strcmp(datasets[i].name, port->name) != 0)
            clift_log(&a->job->observer, CLIFT_NOTE, "the output %s is stored as %s", port->name,
                      datasets[i].name);
    }
    return clift_table_create(a->folder, name, a->rows, datasets, count, &a->table, err);
}

/* A small model's batch takes less time than reading it does, so a block has several. */
static size_t choose_block_rows(const array_job *a)
{
    enum { BLOCKS_PER_WORKER = 8, MOST_VALUES = 1 << 18, MOST_FLOPS = 1 << 28 };
    const size_t batch = a->engine->batch_size;
    size_t values = a->job->model->tensors->size;

    for (int i = 1; i < a->info->input_count + a->info->output_count; i++)
        values += a->job->model->tensors[i].size;
    size_t rows = CLIFT_MIN(a->rows / a->engine->workers / BLOCKS_PER_WORKER, MOST_VALUES / values);
    rows = CLIFT_MIN(rows, (size_t)(MOST_FLOPS / (a->info->flops + 1)));
    return CLIFT_MAX(rows / batch, 1) * batch;
}

static void allocate_buffers(array_job *a, block_buffers *b)
{
    const clift_engine *engine = a->engine;
    clift_allocations *memory = &a->memory;

    b->inputs = clift_allocate(memory, a->info->input_count, sizeof *b->inputs);
    b->outputs = clift_allocate(memory, a->info->output_count, sizeof *b->outputs);
    b->stored = clift_allocate(memory, engine->output_count, sizeof *b->stored);
    for (int i = 0; !memory->failed && i < a->info->input_count; i++)
        b->inputs[i] = clift_allocate(memory, a->block_rows, engine->inputs[i].bytes);
    for (int i = 0; !memory->failed && i < engine->output_count; i++) {
        b->stored[i] = b->outputs[i] =
            clift_allocate(memory, a->block_rows, engine->outputs[i].bytes);
        if (engine->outputs[i].is_integer)
            b->stored[i] =
                clift_allocate(memory, a->block_rows, a->info->outputs[i].size * sizeof(int64_t));
    }
}

static clift_status allocate(array_job *a, clift_error *err)
{
    const int workers = a->engine->workers;
    clift_status status = CLIFT_OK;

    a->block_rows = choose_block_rows(a);
    a->buffers = clift_allocate(&a->memory, workers, sizeof *a->buffers);
    a->encoded = clift_allocate(&a->memory, workers, CLIFT_SLOTS_PER_WORKER * sizeof(void *));
    for (int worker = 0; !a->memory.failed && worker < workers; worker++)
        allocate_buffers(a, &a->buffers[worker]);
    if (a->memory.failed)
        return clift_out_of_memory(err);
    while (!status && a->slots < CLIFT_SLOTS_PER_WORKER * workers)
        status = clift_table_batch_create(a->table, a->block_rows, &a->encoded[a->slots++], err);
    return status;
}

static clift_status read_block(array_job *a, const clift_bound_arrays *block, clift_error *err)
{
    clift_status status = CLIFT_OK;

    pthread_mutex_lock(&a->files);
    for (int i = 0; !status && i < a->info->input_count; i++)
        status = clift_array_file_read(a->file, a->arrays[i], block->first_row, block->samples,
                                       (float *)block->inputs[i], err);
    pthread_mutex_unlock(&a->files);
    return status;
}

static clift_status compute_block(void *context, size_t number, int worker, int slot,
                                  clift_error *err)
{
    array_job *a = context;
    const block_buffers *b = &a->buffers[worker];
    const size_t first = number * a->block_rows, rows = CLIFT_MIN(a->block_rows, a->rows - first);
    const clift_bound_arrays block = {.samples = rows,
                                      .inputs = b->inputs,
                                      .outputs = b->outputs,
                                      .in_file_order = true,
                                      .first_row = first};
    clift_status status = read_block(a, &block, err);

    for (size_t row = 0; !status && row < rows; row += a->engine->batch_size)
        if ((status = clift_engine_run_batch(a->engine, worker, &block, row, err)) == CLIFT_EINVAL)
            clift_error_prefix(err, "%s", a->file->path);
    for (int i = 0; !status && i < a->engine->output_count; i++)
        for (size_t v = 0; a->engine->outputs[i].is_integer && v < rows * a->info->outputs[i].size;
             v++)
            ((int64_t *)b->stored[i])[v] = (int64_t)b->outputs[i][v];
    return status ? status
                  : clift_table_batch_encode(a->encoded[slot], first, rows, b->stored, err);
}

static clift_status store_block(void *context, size_t number, int slot, clift_error *err)
{
    array_job *a = context;
    const size_t done = CLIFT_MIN((number + 1) * a->block_rows, a->rows);

    pthread_mutex_lock(&a->files);
    const clift_status status = clift_table_append(a->table, a->encoded[slot], err);
    pthread_mutex_unlock(&a->files);
    return status ? status : clift_log_progress(&a->job->observer, "running", done, a->rows, err);
}

static clift_status run(array_job *a, clift_error *err)
{
    const clift_job *job = a->job;
    const char *name = basename(job->output);
    clift_status status;

    if ((status = check_output(a, err)) || (status = find_arrays(a, err)))
        return status;
    clift_model_advise(job->model, &job->observer);
    note_unused(a);
    const clift_engine_setup setup = {.options = {.method = CLIFT_METHOD_RUN, .samples = a->rows}};
    if ((status = clift_engine_start(job->model, job->device, setup, &a->engine, err)) ||
        /* From here on there is something to clean up, so the observer must be able to stop us. */
        (status = clift_log_progress(&job->observer, "starting", 0, 1, err)) ||
        (status = clift_folder_open(clift_folder_path(job->output, name - job->output).text,
                                    &a->folder, err)) ||
        (status = create_table(a, name, err)) || (status = allocate(a, err)) ||
        (status = clift_array_file_prepare(a->file, a->folder, &job->observer, err)))
        return status;
    const clift_pipeline pipeline = {.blocks = CLIFT_CEIL_DIV(a->rows, a->block_rows),
                                     .workers = a->engine->workers,
                                     .slots = a->slots,
                                     .context = a,
                                     .work = compute_block,
                                     .commit = store_block};
    if ((status = clift_pipeline_run(&pipeline, err)) ||
        (status = clift_table_finish(a->table, err)) ||
        (status = check_output(a, err)) /* which may have appeared meanwhile */ ||
        (status = clift_folder_publish(a->folder, err)))
        return status;
    clift_log(&job->observer, CLIFT_NOTE, "wrote %s: %zu row%s, computed on %s", job->output,
              a->rows, a->rows == 1 ? "" : "s", job->device->name);
    return CLIFT_OK;
}

clift_status clift_run_on_arrays(const clift_job *job, clift_array_file *inputs, clift_error *err)
{
    array_job a = {job, &job->model->info, inputs, .files = PTHREAD_MUTEX_INITIALIZER};
    const clift_status status = run(&a, err);

    for (int slot = 0; slot < a.slots; slot++)
        clift_table_batch_free(a.encoded[slot]);
    clift_array_file_reset(inputs);
    clift_table_free(a.table);
    clift_folder_free(a.folder);
    clift_engine_close(a.engine);
    clift_allocations_release(&a.memory);
    return status;
}
