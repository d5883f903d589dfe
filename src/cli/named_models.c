/* -m NAME=PATH and --models, which make a job a study. */
#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "cli/job_options.h"

/* A path may have an equals sign too, as runs/lr=0.1/model.h5 does. */
static size_t name_length(const char *text)
{
    const size_t length = strcspn(text, "=/");
    return text[length] == '=' && clift_path_probe("%s", text) == CLIFT_PATH_MISSING ? length : 0;
}

void clift_add_named_model(void *context, const char *text)
{
    clift_model_arguments *arguments = context;
    clift_study_options *study = &arguments->study;
    const size_t length = name_length(text);

    if (!length) {
        clift_add_model_path(arguments, text);
        return;
    }
    clift_named_model *models =
        clift_resize_list(study->models, study->model_count + 1, sizeof *models);
    models[study->model_count++] =
        (clift_named_model){clift_copy_argument(text, length), text + length + 1};
    study->models = models;
}

bool clift_names_models(const clift_model_arguments *arguments)
{
    return arguments->study.model_count || arguments->study.table;
}

clift_status clift_run_named_models(const clift_job_command *c, clift_error *err)
{
    const clift_load_options load = clift_load_options_of(&c->model);
    clift_model_roles roles = c->model.roles;
    clift_study_options study = c->model.study;

    roles.size = sizeof roles;
    study.size = sizeof study;
    study.load = &load;
    study.roles = &roles;
    return clift_run_study(&c->job, &c->run, &study, err);
}

void clift_release_named_models(const clift_model_arguments *arguments)
{
    for (size_t i = 0; i < arguments->study.model_count; i++)
        free((void *)arguments->study.models[i].name);
    free((void *)arguments->study.models);
}
